"""All that a door knows at one moment. Times are on the monotonic clock."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from math import inf

from digitgate.access.events import Claim
from digitgate.access.lockout import Memory
from digitgate.access.reports import Alarm
from digitgate.access.schedule import Rules
from digitgate.access.settings import DoorSettings
from digitgate.access.signals import Input, Signal

NEVER = -inf
NO_RULES = Rules(groups={})  # admits nobody; in force until the store has been read


class Phase(Enum):
    SETTLING = auto()
    SCANNING = auto()
    SCANNED = auto()  # and waiting for the card
    JUDGING = auto()


@dataclass(frozen=True)
class Entry:
    """One person's attempt, from the touch to the decision."""

    touch: int
    with_card: bool
    scan_at: float
    void_at: float
    phase: Phase = Phase.SETTLING
    scans: int = 0
    claim: Claim | None = None


@dataclass
class State:
    """`step` changes only its own copy, and replaces a field's value rather than changing it in place."""

    settings: DoorSettings
    rules: Rules = field(default_factory=lambda: NO_RULES)
    inputs: frozenset[Input] = frozenset()  # the active ones
    faults: Mapping[str, str] = field(default_factory=dict)
    lent: bool = False

    touches: int = 0
    entry: Entry | None = None
    failures: Mapping[str, int] = field(default_factory=dict)
    delayed_until: Mapping[str, float] = field(default_factory=dict)

    lockdown: bool = False
    lockdown_serial: int = 0
    lockdown_is_local: bool = False
    scheduled: bool = False
    granted_until: float = NEVER
    exit_until: float = NEVER
    ordered_until: float = NEVER
    released_until: float = NEVER  # what the strike was last told

    opened_at: float = NEVER
    pulsed_while_open: bool = False
    held_open: bool = False
    alarms: Mapping[Alarm, float] = field(default_factory=dict)  # each with the time at which it ends

    verdict: Signal = Signal.READY  # shown for a moment after a decision
    verdict_until: float = NEVER
    showing: Signal | None = None

    @property
    def memory(self) -> Memory:
        delayed = frozenset(self.delayed_until)
        return Memory(self.lockdown, self.lockdown_serial, self.failures, delayed, self.lockdown_is_local)
