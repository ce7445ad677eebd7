"""Answers the requests of one connection to the control socket."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, assert_never

from msgspec.structs import replace

from digitgate.access import events
from digitgate.access.reports import Outcome, Report
from digitgate.audit import LoggedEvent
from digitgate.errors import DigitgateError
from digitgate.runtime import protocol
from digitgate.runtime.loan import Loan

if TYPE_CHECKING:
    from digitgate.runtime.controller import Controller


@dataclass(frozen=True)
class Client:
    user: str
    push: Callable[[LoggedEvent], None]
    has_left: Callable[[], bool]


class Session:
    def __init__(self, controller: "Controller", client: Client) -> None:
        self._controller, self._client = controller, client
        self._loan: Loan | None = None

    async def answer(self, call: protocol.Call) -> object:
        controller, door, request = self._controller, self._controller.door, call.request
        user = self._client.user + (f" (for {call.acting_for})" if call.acting_for else "")
        match request:
            case protocol.Status():
                return controller.status()
            case protocol.Unlock(seconds):
                door.handle(
                    events.UnlockOrdered(door.state.settings.timing.unlock if seconds is None else seconds, user)
                )
                if door.state.lockdown and seconds != 0:
                    raise DigitgateError("the door is in lockdown: lift that first")
            case protocol.SetLockdown(on, relayed):
                door.handle(events.LockdownOrdered(on, user, relayed=relayed))
                await controller.remember_or_raise()
            case protocol.Clear(holder):
                door.handle(events.ClearOrdered(holder, user))
                await controller.remember_or_raise()
            case protocol.Reload():
                await controller.reload(user)
            case protocol.Apply(update):
                await self._apply(update, user)
            case protocol.Deny(denials):
                await controller.roster.deny(denials, user)
            case protocol.ListDenials():
                return await controller.roster.denials()
            case protocol.ActiveModel():
                return await controller.roster.active_model()
            case protocol.FindEvents(query):
                limit = protocol.MOST_EVENTS if query.limit is None else min(query.limit, protocol.MOST_EVENTS)
                return await controller.recorder.find(replace(query, limit=limit))
            case protocol.EventsAfter(last, limit):
                return await controller.recorder.after(last, limit)
            case protocol.Watch():
                controller.recorder.watchers.add(self._client.push)
            case protocol.PulseOutput(output, seconds):
                controller.outputs.pulse(output, seconds)
                door.report(Report(Outcome.CHANGED, "output-test", user=user, detail=output))
            case protocol.Borrow(seconds):
                if self._loan:
                    raise DigitgateError("a loan cannot be renewed: connect again")
                self._loan = controller.lend(seconds, user)
                await self._loan.begun.wait()
            case protocol.TakeScan():
                return await self._borrowed().scan()
            case protocol.FindCard(seconds):
                return await self._borrowed().find_card(seconds, self._client.has_left)
            case protocol.Transmit(apdu):
                return await self._borrowed().transmit(apdu)
            case _:
                assert_never(request)
        return None

    def close(self) -> None:
        self._controller.recorder.watchers.discard(self._client.push)
        if self._loan:
            self._loan.ended.set()

    async def _apply(self, update: bytes, user: str) -> None:
        try:
            await self._controller.roster.apply(update, user)
        except DigitgateError as error:
            self._controller.door.report(Report(Outcome.REFUSED, "update", user=user, detail=str(error)))
            raise

    def _borrowed(self) -> Loan:
        if self._loan is None:
            raise DigitgateError("borrow the scanner and reader first")
        return self._loan
