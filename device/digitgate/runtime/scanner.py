"""Looks after the scanner: keeps it open, notices a frozen one or dirty glass, and brings it back after a fault."""

import asyncio
import time
import zlib
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from math import inf

from digitgate.biometrics.arrays import Grey
from digitgate.biometrics.ghosts import Ghosts
from digitgate.biometrics.glass import is_dirty
from digitgate.hardware.child import DeviceError
from digitgate.hardware.scanner import ScannerProcess
from digitgate.runtime.door import Door
from digitgate.runtime.workers import Worker

RETRY = 2.0  # seconds from the start of one attempt to the next, while it is faulty


class ScannerService:
    def __init__(self, door: Door, device: ScannerProcess, worker: Worker) -> None:
        self._door, self._device, self._worker = door, device, worker
        self._recent: deque[int] = deque(maxlen=8)
        self._used_at = -inf  # many scanners calibrate at their first scan, and no holder should wait for that
        self.ghosts = Ghosts()
        self.ready = asyncio.Event()

    async def scan(self, wanted: Callable[[], bool] = lambda: True) -> Grey | None:
        """A scan that starts after this call. None if, by the time that the carriage is free, it is not wanted."""
        if not self._recent:  # the first image has none before it, to show it up as stale
            await self._take(wanted)
        return await self._take(wanted)

    async def _take(self, wanted: Callable[[], bool]) -> Grey | None:
        self._used_at = time.monotonic()
        try:
            scan = await self._worker.run(lambda: self._scan() if wanted() else None)
        except DeviceError as error:
            self._door.set_fault("scanner", error)
            raise
        if scan is not None:
            self._used_at = time.monotonic()
            self._door.set_fault("scanner", None)
        return scan

    async def run(self) -> None:
        await self._open()
        self.ready.set()
        while True:
            if time.monotonic() - self._used_at >= self._rest:
                with suppress(DeviceError):
                    await self._check_glass()
            await asyncio.sleep(min(self._rest, RETRY) / 4)

    async def replace(self, device: ScannerProcess) -> None:
        old, self._device = self._device, device
        await self._worker.run(old.close)
        await self._open()
        self._used_at = -inf

    def close(self) -> None:
        self._device.close()

    @property
    def _rest(self) -> float:
        state = self._door.state
        return RETRY if "scanner" in state.faults else state.settings.timing.glass_check

    async def _open(self) -> None:
        try:
            await self._worker.run(self._device.open)
        except DeviceError as error:
            self._door.set_fault("scanner", error)

    async def _check_glass(self) -> None:
        def idle() -> bool:
            return self._door.state.entry is None and not self._door.state.lent

        touches = self._door.state.touches
        scan = await self._take(idle) if idle() else None
        if scan is not None and touches == self._door.state.touches:  # else that may be a hand
            await self._worker.run(self.ghosts.saw_glass, scan)
            dirty = await self._worker.run(is_dirty, scan)
            self._door.set_warning("glass", "the glass needs cleaning, or something lies on it" if dirty else None)

    def _scan(self) -> Grey:
        """A sensor's noise never repeats. A repeat is a stale image, and could be the last holder's hand."""
        scan = self._device.scan()
        rows = scan[:: max(1, len(scan) // 32)]
        digest = zlib.crc32(scan[-1].tobytes(), zlib.crc32(rows.tobytes()))
        if digest in self._recent and rows.min() != rows.max():
            self._device.close()
            raise DeviceError("the scanner is frozen: it repeats an earlier image")
        self._recent.append(digest)
        return scan
