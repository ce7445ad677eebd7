"""What each door last reported. The collector writes it, and commands read it."""

from contextlib import suppress
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from digitgate.errors import DigitgateError
from digitgate.files import read_limited, write_whole
from digitgate.formats import pack, unpack
from digitgate.runtime.fleet.messages import FromDoor
from digitgate_admin.fleet.membership import Fleet
from digitgate_admin.site.folder import file_mode

LIMIT = 100_000_000  # bytes
MISSED_HEARTBEATS = 4  # `heard` is up to one behind the report, and is written up to one later


class Sighting(Struct, frozen=True):
    report: FromDoor  # without its events
    heard: float  # a time, in seconds since 1970, after which the report was certainly made
    listed: int = 0  # the site's `floor` when this door's denials were last fetched
    backlog: bool = False  # it has more events than were collected so far
    alarmed: bool = False

    def was_recent_at(self, moment: float) -> bool:
        return moment - self.heard < MISSED_HEARTBEATS * self.report.heartbeat + 2

    @property
    def gist(self) -> object:
        """Without what changes at every entry or report."""
        status = replace(self.report.status, locked=True, signal=None, inputs=(), locked_out={})
        return replace(self, heard=0, report=replace(self.report, status=status, fetched=0))


class Sightings(Struct, frozen=True):
    doors: dict[str, Sighting] = {}  # by identity
    trouble: str | None = None  # why the collector is not connected

    @classmethod
    def read(cls, folder: Path) -> "Sightings":
        """A file that is missing or damaged says nothing, until the doors report again."""
        with suppress(DigitgateError):
            return unpack(read_limited(folder / "sightings", LIMIT), cls, "the doors' reports")
        return cls()

    def of(self, fleet: Fleet, door: str) -> Sighting | None:
        return self.doors.get(fleet.members[door].identity) if door in fleet.members else None

    def supersedes(self, saved: "Sightings", started: float, waited: float) -> bool:
        """News is worth a write at once; that a door is still there, once in a heartbeat. It may be an SD card."""

        def is_due(seen: Sighting, old: Sighting | None) -> bool:
            return old is None or old.heard < started or waited > seen.report.heartbeat or seen.gist != old.gist

        pairs = ((seen, saved.doors.get(identity)) for identity, seen in self.doors.items())
        return self.trouble != saved.trouble or any(seen is not old and is_due(seen, old) for seen, old in pairs)

    def write(self, folder: Path) -> None:
        write_whole(folder / "sightings", pack(self), file_mode(folder))
