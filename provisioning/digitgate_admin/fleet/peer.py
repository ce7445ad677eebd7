"""The site's side of the talk with one door."""

import math
import time

from msgspec.structs import replace

from digitgate.audit import LONGEST_DETAIL, LoggedEvent, printable
from digitgate.runtime.fleet.channel import Channel
from digitgate.runtime.fleet.credential import door_of
from digitgate.runtime.fleet.messages import EVENTS_AT_ONCE, NO_MARK, FromDoor, FromSite, name_of_denials
from digitgate_admin.fleet.membership import Member
from digitgate_admin.fleet.outbox import Outbox
from digitgate_admin.fleet.plan import Plan
from digitgate_admin.fleet.sightings import Sighting
from digitgate_admin.site import Site
from digitgate_admin.site.hearing import check_identity, hear

EVENTS_A_DAY = 1_000_000  # from one door; more wait there, so that a stolen one cannot fill the site's disk at once
DAY = 86_400
LONGEST_WORD = 200


class Peer:
    def __init__(self, site: Site, member: Member, sighting: Sighting | None) -> None:
        self.member, self.name, self.sighting = member, door_of(member.identity), sighting
        self.collected: str | None = None
        self.paused_until = 0.0  # no events are taken before this, on the monotonic clock
        self._site = site
        self._list_after = ""
        self._is_doubted = False
        self._recorded: object = None
        self._day, self._taken = time.monotonic(), 0
        self.start_over()

    def start_over(self) -> None:
        self.channel = Channel(self.member.link_key, "site", FromDoor)
        self.is_present = False  # whether it has reported on this channel since it last started
        self.last_answer: FromSite | None = None

    def take(self, report: FromDoor, floor: int) -> list[LoggedEvent]:
        """Note a genuine report. Returns the events that come next in the site's log."""
        check_identity(self._site, self.name, report.status)
        door = self._site.doors.get(self.name)
        self._is_doubted = door is not None and door.is_doubted(report.status.key_versions)
        if not self.is_present:
            self.collected, self.is_present = self._site.log.last_from(self.name), True
        listed, alarmed = (self.sighting.listed, self.sighting.alarmed) if self.sighting else (0, False)
        if listed != floor and report.listing and report.listing.after == self._list_after:
            hear(self._site, self.name, report.status, report.listing.denials)
            self._list_after = report.listing.denials[-1].holder if report.listing.denials else ""
            listed = listed if self._list_after else floor
        events = report.events.events if report.events and report.events.after == self.collected else ()
        events = events if self._may_take(len(events)) else ()
        backlog = not self._is_collecting or len(events) == EVENTS_AT_ONCE
        heard = time.time() - (time.monotonic() - self.channel.proven)
        self.sighting = Sighting(replace(report, events=None, listing=None), heard, listed, backlog, alarmed)
        return [_cleaned(event, self.name) for event in events]

    def answer(self, plan: Plan, outbox: Outbox, listen_only: bool) -> FromSite:
        assert self.sighting
        report = self.sighting.report
        # A restored site may have lost denials. Only then is a door's word taken for them, and only once.
        list_after = self._list_after if self.sighting.listed != plan.floor else None
        if listen_only:
            return FromSite(self.collected, collecting=False, list_after=list_after)
        denials, denied_to = plan.denials_for(report)
        if name_of_denials(denied_to) in report.refused:
            denials, denied_to = (), NO_MARK
        lockdown = plan.lockdown_for(report) if denied_to != NO_MARK else 0
        part = None
        if (kept := plan.update_for(report)) and kept.name not in report.refused:
            part = outbox.part(kept, report.fetched if report.fetching == kept.name else 0)
        return FromSite(self.collected, self._is_collecting, denials, lockdown, denied_to, part, list_after)

    def unrecorded(self, plan: Plan) -> object:
        """What the site's list of doors lacks about this one, or None."""
        if not (self.is_present and self.sighting):
            return None
        report = self.sighting.report
        hour = self.sighting.heard // 3600
        facts = (
            plan.floor,
            report.status.serial,
            plan.denied(report),
            report.status.key_versions,
            report.status.lockdown,
            hour,
        )
        return None if facts == self._recorded else facts

    def record(self, plan: Plan, listen_only: bool) -> None:
        assert self.sighting
        hear(self._site, self.name, self.sighting.report.status)
        if not listen_only:
            self._site.doors.update(self.name, denied=plan.denied(self.sighting.report))
        self._recorded = self.unrecorded(plan)

    @property
    def _is_collecting(self) -> bool:
        return not self._is_doubted and time.monotonic() >= self.paused_until

    def _may_take(self, count: int) -> bool:
        if time.monotonic() > self._day + DAY:
            self._day, self._taken = time.monotonic(), 0
        if self._taken >= EVENTS_A_DAY:
            self.paused_until = self._day + DAY
        self._taken += count * self._is_collecting
        return self._is_collecting


def _cleaned(event: LoggedEvent, door: str) -> LoggedEvent:
    """A door speaks for itself alone, and only in text that is safe to print."""
    words = {name: getattr(event, name)[:LONGEST_WORD] for name in ("id", "reason", "holder", "user")}
    texts = {**words, "detail": event.detail[: 10 * LONGEST_DETAIL]}  # an escaped character takes up to 10
    safe = {name: text if text.isprintable() else printable(text) for name, text in texts.items()}
    is_date = math.isfinite(event.time) and 0 <= event.time < 2**37
    return replace(event, door=door, time=event.time if is_date else 0.0, trusted=event.trusted and is_date, **safe)
