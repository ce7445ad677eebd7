"""The door's side of the talk: what it reports, and what it does with an answer."""

import time
from collections.abc import Callable
from functools import partial
from typing import TypeVar

from msgspec import Struct

from digitgate.access.reports import Outcome, Report
from digitgate.audit import LONGEST_DETAIL
from digitgate.errors import DigitgateError
from digitgate.formats import pack
from digitgate.runtime.fleet.host import FleetHost
from digitgate.runtime.fleet.messages import (
    DENIALS_AT_ONCE,
    EVENTS_AT_ONCE,
    NO_MARK,
    PART_BYTES,
    Events,
    FromDoor,
    FromSite,
    Listing,
    Part,
    name_of_denials,
)
from digitgate.runtime.fleet.once import Once
from digitgate.runtime.fleet.settings import FleetSettings

T = TypeVar("T")
RETRY_HEARTBEATS = 10  # before what was refused is asked for again: a full disk may have been cleared
REFUSALS_REPORTED = 8


class _Download(Struct):
    name: str = ""
    size: int = 0
    parts: list[bytes] = []


class Follower:
    def __init__(self, settings: FleetSettings, host: FleetHost) -> None:
        self._settings, self._host = settings, host
        self._answer: FromSite | None = None
        self._serial, self._denied_to, self._applied = 0, NO_MARK, ""
        self._download = _Download()
        self._refused: dict[str, tuple[str, float]] = {}  # why, and until when
        self._logged = Once()

    def report(self) -> FromDoor:
        status, now = self._host.status(), time.monotonic()
        if status.serial < self._serial:  # the store was lost, and the denials with it
            self._denied_to, self._applied = NO_MARK, ""
        self._serial = status.serial
        recent = list(self._refused.items())[-REFUSALS_REPORTED:]
        self._refused = {name: (why, until) for name, (why, until) in recent if now < until}
        return FromDoor(
            status,
            self._settings.heartbeat,
            self._settings.alarm_after,
            self._denied_to,
            self._applied,
            self._download.name,
            self._download.size,
            {name: why for name, (why, _) in self._refused.items()},
            self._attempt(self._events),
            self._attempt(self._listing),
        )

    def follow(self, answer: FromSite) -> bool:
        """Whether there is now something to report. An answer that comes twice changes nothing."""
        last, self._answer = self._answer, answer
        news = answer.list_after is not None and (last is None or answer.list_after != last.list_after)
        if answer.denied_to not in (NO_MARK, self._denied_to):
            news = True
            if self._obey(name_of_denials(answer.denied_to), partial(self._deny, answer)):
                self._denied_to = answer.denied_to
        if answer.part:
            news |= self._take(answer.part)
        else:
            self._download = _Download()
        moved = last is None or (last.collected, last.collecting) != (answer.collected, answer.collecting)
        return news or (moved and self._attempt(partial(self._events, 1)) is not None)

    def complain(self, outcome: Outcome, error: object) -> None:
        if self._logged.is_new(str(error)):
            self._host.report(Report(outcome, "fleet", detail=str(error)))

    def _deny(self, answer: FromSite) -> None:
        if answer.lockdown:
            self._host.lock_down(answer.lockdown)
        if answer.denials:
            self._host.deny(answer.denials)

    def _take(self, part: Part) -> bool:
        if part.name in (self._applied, *self._refused) or (part.base and part.serial <= self._serial):
            return False
        if part.name != self._download.name:
            self._download = _Download(part.name)
        if part.offset != self._download.size:
            return False
        self._download.parts.append(part.content)
        self._download.size += len(part.content)
        if self._download.size >= part.size:
            sealed, self._download = b"".join(self._download.parts), _Download()  # join lets other threads run
            if self._obey(part.name, partial(self._host.apply, sealed)):
                self._applied = part.name
        return True

    def _obey(self, name: str, order: Callable[[], None]) -> bool:
        try:
            order()
        except DigitgateError as error:
            until = time.monotonic() + RETRY_HEARTBEATS * self._settings.heartbeat
            self._refused[name] = str(error)[:LONGEST_DETAIL], until
            self.complain(Outcome.REFUSED, error)
            return False
        return True

    def _events(self, most: int = EVENTS_AT_ONCE) -> Events | None:
        if self._answer is None or not self._answer.collecting:
            return None
        events = self._host.events_after(self._answer.collected, most)
        while len(events) > 1 and len(pack(events)) > PART_BYTES:
            events = events[: len(events) // 2]
        return Events(self._answer.collected, tuple(events)) if events else None

    def _listing(self) -> Listing | None:
        if self._answer is None or (after := self._answer.list_after) is None:
            return None
        rest = sorted((denial for denial in self._host.denials() if denial.holder > after), key=lambda d: d.holder)
        return Listing(after, tuple(rest[:DENIALS_AT_ONCE]))

    def _attempt(self, read: Callable[[], T | None]) -> T | None:
        """A door whose log or store cannot be read still reports, and still takes revocations."""
        try:
            return read()
        except DigitgateError as error:
            self.complain(Outcome.WARNING, error)
            return None
