"""The working copy that one step of the machine changes, and the actions that it collects."""

from dataclasses import dataclass, field

from digitgate.access.events import Action, Now
from digitgate.access.reports import Alarm, Outcome, Report
from digitgate.access.state import State


@dataclass
class Turn:
    state: State
    now: Now
    actions: list[Action] = field(default_factory=list)

    def after(self, seconds: float) -> float:
        return self.now.ticks + seconds

    def report(self, outcome: Outcome, reason: str, holder: str = "", user: str = "", detail: str = "") -> None:
        self.actions.append(Report(outcome, str(reason), holder, user, detail))

    def raise_alarm(self, alarm: Alarm, until: float, holder: str = "", detail: str = "") -> None:
        self.state.alarms = {**self.state.alarms, alarm: until}
        self.report(Outcome.ALARM, alarm, holder, detail=detail)

    def end_alarm(self, alarm: Alarm, user: str = "") -> None:
        if alarm in self.state.alarms:
            self.state.alarms = {other: until for other, until in self.state.alarms.items() if other != alarm}
            self.report(Outcome.CLEARED, alarm, user=user)
