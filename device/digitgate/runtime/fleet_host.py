"""Lets the fleet link's threads call into the loop."""

import asyncio
from collections.abc import Callable, Coroutine, Sequence
from concurrent.futures import CancelledError, Future
from typing import Any, TypeVar

from digitgate.access.events import AlarmChanged, LockdownOrdered
from digitgate.access.reports import Alarm, Report
from digitgate.access.roster import Denial
from digitgate.audit import LoggedEvent
from digitgate.errors import DigitgateError
from digitgate.runtime.controller import Controller
from digitgate.runtime.protocol import DoorStatus

T = TypeVar("T")


class LoopHost:
    def __init__(self, controller: Controller) -> None:
        self._controller, self._loop = controller, asyncio.get_running_loop()
        self._calls: set[Future[Any]] = set()
        self._open = True

    def apply(self, sealed: bytes) -> None:
        self._call(lambda: self._controller.roster.apply(sealed, "the fleet"))

    def deny(self, denials: Sequence[Denial]) -> None:
        self._call(lambda: self._controller.roster.deny(tuple(denials), "the fleet"))

    def lock_down(self, order: int) -> None:
        async def lock_down() -> None:
            self._controller.door.handle(LockdownOrdered(True, "the site", order))
            await self._controller.remember_or_raise()

        self._call(lock_down)

    def status(self) -> DoorStatus:
        async def status() -> DoorStatus:
            return self._controller.status()

        return self._call(status)

    def denials(self) -> list[Denial]:
        return self._call(lambda: self._controller.roster.denials())

    def events_after(self, last: str | None, limit: int) -> list[LoggedEvent]:
        return self._call(lambda: self._controller.recorder.after(last, limit))

    def report(self, report: Report) -> None:
        if self._open:
            self._loop.call_soon_threadsafe(self._controller.door.report, report)

    def set_out_of_contact(self, on: bool) -> None:
        if self._open:
            self._loop.call_soon_threadsafe(self._controller.door.handle, AlarmChanged(Alarm.OUT_OF_CONTACT, on))

    def close(self) -> None:
        """Free any thread that waits on the loop, so that the loop can wait for it."""
        self._open = False
        for call in list(self._calls):
            call.cancel()

    def _call(self, work: Callable[[], Coroutine[Any, Any, T]]) -> T:
        if not self._open:
            raise DigitgateError("the daemon is stopping")
        call = asyncio.run_coroutine_threadsafe(work(), self._loop)
        self._calls.add(call)
        try:
            if not self._open:
                call.cancel()
            return call.result()
        except CancelledError:
            raise DigitgateError("the daemon is stopping") from None
        finally:
            self._calls.discard(call)
