"""A technician's use of the door's scanner and reader, for a bounded time. The rest of the door keeps working."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress

from digitgate.access.events import Lent
from digitgate.access.reports import Outcome, Report
from digitgate.errors import DigitgateError
from digitgate.runtime.door import Door
from digitgate.runtime.protocol import Picture
from digitgate.runtime.reader import WAIT, ReaderService
from digitgate.runtime.scanner import ScannerService


class Loan:
    def __init__(self, door: Door, scanner: ScannerService, reader: ReaderService, user: str) -> None:
        self._door, self._scanner, self._reader, self.user = door, scanner, reader, user
        self.begun, self.ended = asyncio.Event(), asyncio.Event()

    async def run(self, seconds: float) -> None:
        async with self._reader.turn:
            self._door.handle(Lent(True))
            self._door.report(Report(Outcome.CHANGED, "lent", user=self.user, detail=f"for up to {seconds:g} s"))
            self.begun.set()
            with suppress(TimeoutError):
                await asyncio.wait_for(self.ended.wait(), seconds)
            self.ended.set()
            await self._reader.forget_card()
            self._door.handle(Lent(False))
            self._door.report(Report(Outcome.CHANGED, "returned", user=self.user))

    async def scan(self) -> Picture:
        self._check()
        scan = await self._scanner.scan()
        self._check()  # or the hand could be the next holder's
        assert scan is not None
        return Picture(scan.shape[0], scan.shape[1], scan.tobytes())

    async def find_card(self, seconds: float, abandoned: Callable[[], bool]) -> bool:
        deadline = time.monotonic() + seconds
        while True:
            self._check()
            if await self._reader.find_card(min(WAIT, max(0, deadline - time.monotonic()))):
                return True
            if time.monotonic() >= deadline or abandoned():
                return False

    async def transmit(self, apdu: bytes) -> bytes:
        self._check()
        return await self._reader.transmit(apdu)

    def _check(self) -> None:
        if self.ended.is_set():
            raise DigitgateError("time is up, and the door has taken its scanner and reader back: start again")
