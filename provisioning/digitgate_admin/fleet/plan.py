"""What every door should have, as of one moment, and what a given door still lacks of it."""

from digitgate.access.roster import Denial
from digitgate.runtime.fleet.messages import DENIALS_AT_ONCE, NO_MARK, FromDoor, Mark
from digitgate_admin.fleet.membership import fleet_of
from digitgate_admin.fleet.outbox import SEALED, Kept, Outbox
from digitgate_admin.site import Site

PAST_EVERY_HOLDER = "~"


class Plan:
    def __init__(self, site: Site) -> None:
        self._site = site
        with site.db.transaction(write=False):
            self.fleet, self.serial, self.floor = fleet_of(site), site.serial, site.floor
            self.key_versions = site.keyring.versions
            self.doors = {door.name: door for door in site.doors.all()}
            self.kept, self.sealed = Outbox(site).kept(), max(site.db.get(SEALED, int, 1), self.floor)
            self.lockdown = site.lockdown.serial if site.lockdown and site.lockdown.on else 0
            self.last_denial = max(self.lockdown, site.db.one("SELECT max(serial) FROM denials") or 0)
        self._pages: dict[Mark, tuple[tuple[Denial, ...], Mark]] = {}

    def place(self, report: FromDoor) -> int:
        """The door's serial, or 0 where that is from a history that this site does not have."""
        return 0 if report.status.serial < self.floor or self.is_ahead(report) else report.status.serial

    def is_ahead(self, report: FromDoor) -> bool:
        """Whether its roster came from a newer copy of the site."""
        serial, door = report.status.serial, self.doors.get(report.status.name)
        return serial > self.serial or (door is not None and self.floor < door.ahead <= serial)

    def mark(self, report: FromDoor) -> Mark:
        """The door has every denial up to here, by a signed update or without one."""
        unsigned = report.denied_to if self.floor <= report.denied_to[0] <= self.serial else NO_MARK
        return max(unsigned, (self.place(report), PAST_EVERY_HOLDER))

    def denied(self, report: FromDoor) -> int:
        serial, holder = self.mark(report)
        return serial if holder == PAST_EVERY_HOLDER else serial - 1

    def denials_for(self, report: FromDoor) -> tuple[tuple[Denial, ...], Mark]:
        """The next of those that it lacks, and the mark that it will then have reached."""
        if self.denied(report) >= self.last_denial:
            return (), NO_MARK
        mark = self.mark(report)
        if mark not in self._pages:
            self._pages[mark] = self._page(mark)
        return self._pages[mark]

    def lockdown_for(self, report: FromDoor) -> int:
        door = self.doors.get(report.status.name)
        return self.lockdown if self.lockdown > max(self.denied(report), door.denied if door else 0) else 0

    def update_for(self, report: FromDoor) -> Kept | None:
        if self.is_ahead(report):
            return None
        for kept in self.kept:
            if report.status.name in kept.forced_on and kept.serial >= report.status.serial:
                return None if kept.name == report.applied else kept
        place = self.place(report)
        usable = [kept for kept in self.kept if kept.base <= place and kept.serial > report.status.serial]
        return max(usable, key=lambda kept: (kept.serial, kept.base), default=None)

    def _page(self, after: Mark) -> tuple[tuple[Denial, ...], Mark]:
        query = "SELECT serial, id, issue, term, erased FROM denials WHERE (serial, id) > (?, ?) ORDER BY 1, 2 LIMIT ?"
        rows = self._site.db.rows(query, *after, DENIALS_AT_ONCE)
        denials = tuple(Denial(holder, issue, term, bool(erased)) for _, holder, issue, term, erased in rows)
        return denials, (rows[-1][:2] if len(rows) == DENIALS_AT_ONCE else (self.serial, PAST_EVERY_HOLDER))
