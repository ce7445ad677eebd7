"""Threads for whatever blocks, so that the loop which owns the relay never does."""

import asyncio
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar, TypeVarTuple

T = TypeVar("T")
Ts = TypeVarTuple("Ts")


class Worker:
    """One thread, which runs its jobs in order."""

    def __init__(self, name: str, longest_job: float) -> None:
        self._thread = ThreadPoolExecutor(1, name)
        self._longest_job = longest_job
        self._busy_since: float | None = None

    @property
    def stuck(self) -> bool:
        since = self._busy_since
        return since is not None and time.monotonic() - since > self._longest_job

    def run(self, job: Callable[[*Ts], T], *arguments: *Ts) -> asyncio.Future[T]:
        def timed() -> T:
            self._busy_since = time.monotonic()
            try:
                return job(*arguments)
            finally:
                self._busy_since = None

        return asyncio.get_running_loop().run_in_executor(self._thread, timed)

    def close(self) -> None:
        self._thread.shutdown(wait=False, cancel_futures=True)


class RightOfWay:
    """Python runs one thread at a time, so bulk work stands aside while a holder is being served."""

    def __init__(self) -> None:
        self._serving = 0
        self._changed = threading.Condition()

    @contextmanager
    def serving(self) -> Iterator[None]:
        with self._changed:
            self._serving += 1
        try:
            yield
        finally:
            with self._changed:
                self._serving -= 1
                self._changed.notify_all()

    def give(self) -> None:
        if self._serving:
            with self._changed:
                self._changed.wait_for(lambda: not self._serving, timeout=1)


class Workers:
    """Each is given the seconds past which its job counts as hung, and the watchdog goes unfed."""

    def __init__(self) -> None:
        self.scanner = Worker("scanner", 300)
        self.reader = Worker("reader", 300)
        self.judge = Worker("judge", 30)
        self.roster = Worker("roster", 900)
        self.memory = Worker("memory", 120)
        self.log = Worker("log", 300)
        self.right_of_way = RightOfWay()
        self._all = (self.scanner, self.reader, self.judge, self.roster, self.memory, self.log)

    @property
    def stuck(self) -> bool:
        return any(worker.stuck for worker in self._all)

    def close(self) -> None:
        for worker in self._all:
            worker.close()
