"""What can happen to a door, and what the door can do about it."""

from dataclasses import dataclass
from datetime import datetime

from digitgate.access.lockout import Memory
from digitgate.access.reports import Alarm, Refusal, Report
from digitgate.access.roster import Mode, Standing
from digitgate.access.schedule import Rules
from digitgate.access.settings import DoorSettings
from digitgate.access.signals import Input, Signal


@dataclass(frozen=True)
class Now:
    ticks: float  # seconds on the monotonic clock, which measures every duration
    wall: datetime | None  # None while the clock is not trusted


@dataclass(frozen=True)
class Claim:
    """Who a card says that its bearer is."""

    holder: str
    mode: Mode
    issue: int


@dataclass(frozen=True)
class Tick:
    pass


@dataclass(frozen=True)
class Touched:
    """A card arrived. It is numbered `State.touches`, and every result that follows from it carries that number."""


@dataclass(frozen=True)
class CardRead:
    touch: int
    claim: Claim
    standing: Standing | None


@dataclass(frozen=True)
class CardTorn:
    touch: int


@dataclass(frozen=True)
class Scanned:
    touch: int


@dataclass(frozen=True)
class ScanUnusable:
    touch: int
    reason: str


@dataclass(frozen=True)
class Matched:
    touch: int
    standing: Standing | None  # looked up after the match, so that policy is checked at the moment of granting


@dataclass(frozen=True)
class Refused:
    touch: int
    reason: Refusal
    detail: str = ""


@dataclass(frozen=True)
class InputChanged:
    input: Input
    active: bool


@dataclass(frozen=True)
class UnlockOrdered:
    seconds: float  # 0 ends an earlier order
    user: str


@dataclass(frozen=True)
class LockdownOrdered:
    on: bool
    user: str
    serial: int | None = None  # set where the order is the site's
    relayed: bool = False  # for the site, ahead of its signed order


@dataclass(frozen=True)
class ClearOrdered:
    holder: str | None  # None clears every alarm and lockout
    user: str


@dataclass(frozen=True)
class AlarmChanged:
    alarm: Alarm
    on: bool


@dataclass(frozen=True)
class FaultChanged:
    part: str
    cause: str | None  # None when the part works


@dataclass(frozen=True)
class Lent:
    """A technician has the scanner and the reader, or has given them back."""

    on: bool


@dataclass(frozen=True)
class Reconfigured:
    settings: DoorSettings


@dataclass(frozen=True)
class RulesChanged:
    rules: Rules


EntryResult = CardRead | CardTorn | Scanned | ScanUnusable | Matched | Refused
Order = UnlockOrdered | LockdownOrdered | ClearOrdered
Event = (
    Tick
    | Touched
    | EntryResult
    | InputChanged
    | Order
    | AlarmChanged
    | FaultChanged
    | Lent
    | Reconfigured
    | RulesChanged
)


@dataclass(frozen=True)
class UnlockFor:
    seconds: float  # replaces any running release, so 0 locks


@dataclass(frozen=True)
class Scan:
    touch: int


@dataclass(frozen=True)
class Judge:
    """Compare the touch's scan with the claimed holder, or with everyone if there is no claim."""

    touch: int
    claim: Claim | None


@dataclass(frozen=True)
class TellPanel:
    number: int


@dataclass(frozen=True)
class Show:
    signal: Signal


@dataclass(frozen=True)
class Beep:
    """The card was read, and can be taken away."""


@dataclass(frozen=True)
class SetAlarm:
    on: bool


@dataclass(frozen=True)
class Remember:
    memory: Memory


Action = UnlockFor | Scan | Judge | TellPanel | Show | Beep | SetAlarm | Remember | Report
