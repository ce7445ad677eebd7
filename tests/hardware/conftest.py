import asyncio
from concurrent.futures import ThreadPoolExecutor

import pytest


@pytest.fixture
def use(monkeypatch):
    """Point this process's drivers at a device of the testbed."""

    def use(device):
        for name, value in device.env.items():
            monkeypatch.setenv(name, value)
        return device

    return use


@pytest.fixture
def in_background():
    with ThreadPoolExecutor() as threads:
        yield threads.submit


class SteppedLoop(asyncio.SelectorEventLoop):
    """A real event loop on a clock that moves only when told."""

    now = 0.0

    def time(self):
        return self.now

    def advance(self, seconds=0.0):
        end = self.now + seconds
        while True:
            for _ in range(2):  # what is ready, then what that made ready
                self.call_soon(self.stop)
                self.run_forever()
            if self.now >= end:
                return
            self.now = min([end, *(timer.when() for timer in self._scheduled if not timer.cancelled())])


@pytest.fixture
def loop():
    loop = SteppedLoop()
    yield loop
    loop.close()
