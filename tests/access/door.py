"""The state machine with a clock that tests turn by hand."""

from datetime import UTC, datetime, timedelta

from digitgate.access import events, machine
from digitgate.access.lockout import Memory
from digitgate.access.reports import Refusal, Report
from digitgate.access.roster import Denial, Holder, Mode, Standing
from digitgate.access.schedule import Rules
from digitgate.access.settings import DoorSettings, Timing

MONDAY_NOON = datetime(2027, 1, 4, 12, tzinfo=UTC)
FIRST, SECOND = "1" * 16, "2" * 16


def standing(holder=FIRST, mode=Mode.CARD, denial=None, **fields):
    return Standing(Holder(holder, mode, **fields), Denial(holder, **denial or {}))


def claim_of(standing):
    return events.Claim(standing.holder.id, standing.holder.mode, standing.holder.issue)


class PaperDoor:
    def __init__(self, memory=None, inputs=(), wall=MONDAY_NOON, rules=None, modes=tuple(Mode), panel=False, **timing):
        self.ticks, self.wall = 1000.0, wall
        self.actions, self.released_until, self.alarm, self.memory = [], 0.0, False, memory or Memory()
        settings = DoorSettings("front", frozenset(modes), Timing(**timing), 2**16 * panel)
        self.state, actions = machine.start(settings, self.memory, frozenset(inputs), self.now)
        self._perform(actions)
        self.handle(events.RulesChanged(rules or Rules()))

    @property
    def now(self):
        return events.Now(self.ticks, self.wall)

    @property
    def is_locked(self):
        return self.ticks >= self.released_until

    @property
    def reports(self):
        return [(action.outcome, action.reason) for action in self.actions if isinstance(action, Report)]

    def asked(self, kind):
        return [action for action in self.actions if isinstance(action, kind)]

    def handle(self, event):
        self.state, actions = machine.step(self.state, event, self.now)
        self._perform(actions)

    def advance(self, seconds):
        """Ticks exactly when the machine asks for it, as the daemon does."""
        end = self.ticks + seconds
        while self.ticks < end:
            moment = min(end, machine.next_step(self.state, self.ticks))
            self.wall = self.wall and self.wall + timedelta(seconds=moment - self.ticks)
            self.ticks = moment
            self.handle(events.Tick())

    def set(self, source, active=True):
        self.handle(events.InputChanged(source, active))

    def touch(self, standing, claim=None):
        self.handle(events.Touched())
        self.handle(events.CardRead(self.state.touches, claim or claim_of(standing), standing))
        return self.state.touches

    def scan(self, touch):
        self.advance(self.state.settings.timing.settle)
        self.handle(events.Scanned(touch))

    def enter(self, standing, matches=True, claim=None):
        """A whole attempt. Returns its last decision."""
        touch = self.touch(standing, claim)
        if self.state.entry:
            self.scan(touch)
            self.handle(events.Matched(touch, standing) if matches else events.Refused(touch, Refusal.NO_MATCH))
        return next(report for report in reversed(self.reports) if report[0] in ("granted", "denied", "forwarded"))

    def _perform(self, actions):
        self.actions += actions
        for action in actions:
            match action:
                case events.UnlockFor(seconds):
                    self.released_until = self.ticks + seconds
                case events.SetAlarm(on):
                    self.alarm = on
                case events.Remember(memory):
                    self.memory = memory
