"""What the control socket carries: a 4-byte length, then a packed `Call` one way or a `Reply` the other."""

from typing import Annotated, Literal

from msgspec import Meta, Raw, Struct

from digitgate.access.reports import Alarm
from digitgate.access.roster import Denial
from digitgate.access.signals import Input, Signal
from digitgate.audit import Query

DEFAULT_SOCKET = "/run/digitgate/control"
MOST_EVENTS = 10_000
MESSAGE_LIMIT = 401_000_000  # bytes: the largest update, with its envelope
LONGEST_UNLOCK = 24 * 3600  # seconds
LONGEST_LOAN = 300
Output = Literal["green", "amber", "red", "buzzer", "alarm"]


class DoorStatus(Struct, frozen=True):
    name: str
    version: str
    site: str  # the site's id in hex; empty until the door has keys
    key_versions: tuple[int, ...]
    serial: int  # of the last update; 0 where the door needs the whole roster
    holders: int
    model: str  # the active one, as `Activation` names it
    locked: bool
    signal: Signal
    lockdown: bool
    lent: bool
    inputs: tuple[Input, ...]  # the active ones
    alarms: tuple[Alarm, ...]
    faults: dict[str, str]  # these keep holders out
    warnings: dict[str, str]  # these do not
    locked_out: dict[str, float]  # seconds left, by holder
    clock_trusted: bool
    time_zone: str = "UTC"
    ready: bool = True  # False until each device has been tried once


class Picture(Struct, frozen=True):
    height: int
    width: int
    pixels: bytes


class _Request(Struct, frozen=True, tag=True):
    pass


class Status(_Request, frozen=True):
    """Answered with a `DoorStatus`. Requests that name no answer are answered with None."""


class Unlock(_Request, frozen=True):
    seconds: Annotated[float, Meta(ge=0, le=LONGEST_UNLOCK)] | None = None  # None is the usual time; 0 ends it


class SetLockdown(_Request, frozen=True):
    on: bool
    relayed: bool = False  # for the site, whose signed order may then lift it


class Clear(_Request, frozen=True):
    holder: Annotated[str, Meta(pattern=r"\A([0-9a-f]{16}|fingers)\Z")] | None = None  # None: all lockouts and alarms


class Reload(_Request, frozen=True):
    pass


class Apply(_Request, frozen=True):
    """A sealed update. Its models are self-tested first, and it is on disk before the answer."""

    update: bytes


class Deny(_Request, frozen=True):
    denials: tuple[Denial, ...]


class ListDenials(_Request, frozen=True):
    """Answered with a list of `Denial`."""


class ActiveModel(_Request, frozen=True):
    """Answered with the model's file."""


class FindEvents(_Request, frozen=True):
    """Answered with a list of `LoggedEvent`: the newest that match, and at most `MOST_EVENTS`."""

    query: Query


class EventsAfter(_Request, frozen=True):
    """Answered with a list of `LoggedEvent`."""

    last: str | None
    limit: Annotated[int, Meta(ge=1, le=MOST_EVENTS)] = MOST_EVENTS


class Watch(_Request, frozen=True):
    """Answered with None at once, then with each new `LoggedEvent` until the connection closes."""


class PulseOutput(_Request, frozen=True):
    output: Output
    seconds: Annotated[float, Meta(gt=0, le=10)] = 1


class Borrow(_Request, frozen=True):
    """Take the scanner and the reader, until the time is up or the connection closes. It cannot be renewed."""

    seconds: Annotated[float, Meta(gt=0, le=LONGEST_LOAN)]


class TakeScan(_Request, frozen=True):
    """Answered with a `Picture`. This and the next two need a loan."""


class FindCard(_Request, frozen=True):
    """Answered with whether a card lies on the reader, or came within the time."""

    seconds: Annotated[float, Meta(ge=0, le=LONGEST_LOAN)]


class Transmit(_Request, frozen=True):
    """Answered with the card's reply, which is empty if the card has gone."""

    apdu: Annotated[bytes, Meta(max_length=261)]


Request = (
    Status
    | Unlock
    | SetLockdown
    | Clear
    | Reload
    | Apply
    | Deny
    | ListDenials
    | ActiveModel
    | FindEvents
    | EventsAfter
    | Watch
    | PulseOutput
    | Borrow
    | TakeScan
    | FindCard
    | Transmit
)


class Call(Struct, frozen=True):
    request: Request
    acting_for: Annotated[str, Meta(max_length=100)] = ""  # logged beside the user whom the kernel names


class Reply(Struct, frozen=True):
    value: Raw
    error: str | None = None


def framed(message: bytes) -> bytes:
    return len(message).to_bytes(4) + message
