"""Where `digitgate log` finds events: in the site's collected log, or in that of the door on this machine."""

import math
from zoneinfo import ZoneInfo

from msgspec.structs import replace

from digitgate.audit import LoggedEvent, Query
from digitgate.errors import DigitgateError
from digitgate.runtime.protocol import MOST_EVENTS, DoorStatus, FindEvents, Status
from digitgate_admin.cli.output import say
from digitgate_admin.control import DoorConnection, running_daemon
from digitgate_admin.site import Site
from digitgate_admin.site.delivery import collect_events

SEARCH_TIME = 120  # seconds, for a door to search its whole log


class SiteLog:
    def __init__(self, site: Site) -> None:
        self._site = site
        self.zone = ZoneInfo(site.rules.time_zone)

    def find(self, query: Query, collect: bool) -> list[LoggedEvent]:
        for name in query.doors:
            if not self._site.log.last_from(name):  # a door that was removed still has its events
                self._site.doors.find(name)
        for receipt in collect_events(self._site) if collect else ():
            if receipt.problem and (not query.doors or receipt.door in query.doors):
                say(f"The latest events of door {receipt.door} are missing: {receipt.problem}")
        return self._site.log.find(query)


class DoorLog:
    def __init__(self) -> None:
        if not (door := running_daemon()):
            raise DigitgateError(
                "there is no site here, and the daemon is not running: "
                "name the site's folder with --site, or read 'journalctl -u digitgated'"
            )
        with door:
            self._status = door.ask(Status(), DoorStatus)
        self.zone = ZoneInfo(self._status.time_zone)

    def find(self, query: Query, collect: bool) -> list[LoggedEvent]:
        if set(query.doors) - {self._status.name}:
            raise DigitgateError(f"this is the door {self._status.name}: for others, run this where the site is")
        found: dict[str, LoggedEvent] = {}  # newest first
        with DoorConnection.local() as door:
            while query.limit is None or len(found) < query.limit:
                page = door.ask(FindEvents(query), list[LoggedEvent], SEARCH_TIME)
                known = len(found)
                found |= {event.id: event for event in reversed(page)}
                if len(page) < MOST_EVENTS or len(found) == known:
                    break
                query = replace(query, until=math.nextafter(page[0].time, math.inf))
        return list(found.values())[: query.limit][::-1]
