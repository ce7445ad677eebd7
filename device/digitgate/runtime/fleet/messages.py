"""What a door and the site say to each other. The door reports where it stands; the site answers with what it lacks.

Neither end relies on the broker to keep or deliver anything: whatever is lost is asked for again by the next report.
"""

from typing import Annotated

from msgspec import Meta, Struct

from digitgate.access.roster import Denial
from digitgate.audit import LoggedEvent
from digitgate.runtime.protocol import DoorStatus
from digitgate.update import UPDATE_LIMIT

MESSAGE_LIMIT = 512_000  # bytes
PART_BYTES = 256_000
EVENTS_AT_ONCE = 500
DENIALS_AT_ONCE = 2000

Mark = tuple[int, str]  # a place in the site's list of denials: the serial of the change, then the holder
NO_MARK: Mark = (0, "")
Denials = Annotated[tuple[Denial, ...], Meta(max_length=DENIALS_AT_ONCE)]


def topic(identity: str, sender: str) -> str:
    return f"digitgate/{identity}/{sender}"


class Part(Struct, frozen=True):
    """A slice of a sealed update."""

    name: str
    base: int
    serial: int
    size: Annotated[int, Meta(ge=1, le=UPDATE_LIMIT)]
    offset: int
    content: bytes


class Events(Struct, frozen=True):
    after: str | None
    events: Annotated[tuple[LoggedEvent, ...], Meta(max_length=EVENTS_AT_ONCE)]


class Listing(Struct, frozen=True):
    """A page of the denials that a door holds, in order of holder. An empty one is the last."""

    after: str
    denials: Denials = ()


class FromDoor(Struct, frozen=True, omit_defaults=True):
    status: DoorStatus
    heartbeat: float
    alarm_after: float
    denied_to: Mark = NO_MARK
    applied: str = ""  # the name of the last update that it took
    fetching: str = ""  # the update of which the door has the first `fetched` bytes
    fetched: Annotated[int, Meta(ge=0)] = 0
    refused: dict[str, str] = {}  # why, by the name of what must not be sent again for now
    events: Events | None = None
    listing: Listing | None = None


class FromSite(Struct, frozen=True, omit_defaults=True):
    collected: str | None  # the id of this door's last event in the site's log
    collecting: bool = True  # False while that log takes no more
    denials: Denials = ()
    lockdown: int = 0  # the serial of an order to lock down; only a signed update lifts it
    denied_to: Mark = NO_MARK
    part: Part | None = None
    list_after: str | None = None  # asks for a `Listing`


def name_of_denials(denied_to: Mark) -> str:
    return "denials to {} {}".format(*denied_to)
