"""The state machine, given a clock and a place on the loop."""

import asyncio
from collections.abc import Callable

from digitgate.access import machine
from digitgate.access.events import Action, Event, FaultChanged, Tick
from digitgate.access.reports import Outcome, Report
from digitgate.access.state import State
from digitgate.runtime.clock import Clock


class Door:
    """Only the loop calls it. Any thread may read `state`, which is replaced whole at each step."""

    def __init__(self, state: State, clock: Clock, perform: Callable[[Action], None]) -> None:
        self.state, self.clock, self._perform = state, clock, perform
        self.warnings: dict[str, str] = {}
        self._loop = asyncio.get_running_loop()
        self._tick = self._loop.call_soon(self.handle, Tick())
        self._open = True

    def handle(self, event: Event) -> None:
        if not self._open:
            return
        now = self.clock.now()
        self.state, actions = machine.step(self.state, event, now)
        self._tick.cancel()
        self._tick = self._loop.call_at(machine.next_step(self.state, now.ticks), self.handle, Tick())
        for action in actions:
            self._perform(action)

    def is_serving(self, touch: int) -> bool:
        entry = self.state.entry
        return entry is not None and entry.touch == touch

    def report(self, report: Report) -> None:
        self._perform(report)

    def set_fault(self, part: str, cause: object) -> None:
        """A fault keeps holders out, and shows on the LEDs. None ends it."""
        text = None if cause is None else str(cause)
        if self.state.faults.get(part) != text:
            self.handle(FaultChanged(part, text))

    def set_warning(self, part: str, cause: object) -> None:
        """A warning needs an admin, but holders still get in. None ends it."""
        known = self.warnings.pop(part, None) is not None
        if cause is not None:
            self.warnings[part] = str(cause)
            if not known:
                self.report(Report(Outcome.WARNING, part, detail=str(cause)))
        elif known:
            self.report(Report(Outcome.RECOVERED, part))

    def close(self) -> None:
        """Nothing that is still on its way can reach the strike after this."""
        self._open = False
        self._tick.cancel()
