"""Looks after the card reader: waits for touches, lends it out, and brings it back after a fault."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress

from digitgate.card.link import CardGone
from digitgate.hardware.child import DeviceError
from digitgate.hardware.reader import ReaderProcess
from digitgate.runtime.door import Door
from digitgate.runtime.workers import Worker

WAIT = 0.5  # seconds at a time, so that a technician can borrow the reader; a card ends the wait at once
RETRY = 1.0


class ReaderService:
    def __init__(self, door: Door, device: ReaderProcess, worker: Worker) -> None:
        self._door, self._device, self._worker = door, device, worker
        self.turn = asyncio.Lock()  # whoever holds it has the reader
        self.ready = asyncio.Event()

    async def run(self, on_touch: Callable[[ReaderProcess], Awaitable[None]]) -> None:
        while True:
            try:
                async with self.turn:
                    await self._watch(on_touch)
            except DeviceError as error:
                self._door.set_fault("reader", error)
                self.ready.set()
                await asyncio.sleep(RETRY)

    async def find_card(self, seconds: float) -> bool:
        return await self._worker.run(self._device.take_card, seconds)

    async def transmit(self, apdu: bytes) -> bytes:
        try:
            return await self._worker.run(self._device.transmit, apdu)
        except CardGone:
            return b""

    async def forget_card(self) -> None:
        """A card that came while the reader was lent is no touch."""
        with suppress(DeviceError):
            await self._worker.run(self._device.wait_for_card, 0)
        await self._worker.run(self._device.release)

    async def replace(self, device: ReaderProcess) -> None:
        async with self.turn:
            old, self._device = self._device, device
            await self._worker.run(old.close)

    def close(self) -> None:
        self._device.close()

    async def _watch(self, on_touch: Callable[[ReaderProcess], Awaitable[None]]) -> None:
        if not self.ready.is_set() or "reader" in self._door.state.faults:
            await self._worker.run(self._device.open)
            self._door.set_fault("reader", None)
            self.ready.set()
        if await self._worker.run(self._device.wait_for_card, WAIT):
            await on_touch(self._device)
            await self._worker.run(self._device.release)
