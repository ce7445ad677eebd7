"""How long the site keeps people and events. Nothing is erased by age unless the clock is trusted."""

from datetime import datetime

from msgspec import Struct

from digitgate_admin.site.denying import erase
from digitgate_admin.site.site import Site

DAY = 86_400
MOST_EVENTS = 10_000_000
_ENDED = "ends < ? OR (issue > 0 AND issue <= (SELECT issue FROM denials WHERE denials.id = people.id))"


class Retention(Struct, frozen=True):
    """In days. A person's count from when the site first saw that they had expired or been revoked."""

    people: int = 180
    visitors: int = 30
    events: int = 90


def limits(site: Site) -> Retention:
    return site.db.get("retention", Retention, Retention())


def apply_if_due(site: Site) -> None:
    now = site.clock.now().wall
    if now and site.db.get("retention applied", int, 0) != now.toordinal():
        apply_limits(site, now)


def apply_limits(site: Site, now: datetime) -> int:
    """`now` comes from a trusted clock. Returns how many people were erased."""
    kept, seconds = limits(site), now.timestamp()
    with site.change():
        # Any change to a person clears `lapsed`, so a mistyped year leaves the whole period in which to mend it.
        today = site.rules.local(now).date().isoformat()
        site.db.rows(f"UPDATE people SET lapsed = ? WHERE lapsed IS NULL AND ({_ENDED})", seconds, today)
        soonest = seconds - min(kept.people, kept.visitors) * DAY
        overdue = [
            holder
            for holder, lapsed in site.db.rows("SELECT id, lapsed FROM people WHERE lapsed <= ?", soonest)
            if (person := site.people.get(holder))
            and seconds - lapsed >= (kept.visitors if person.visitor else kept.people) * DAY
        ]
        erase(site, overdue, "by the retention limit")
        site.db.put("retention applied", now.toordinal())
    site.log.prune(MOST_EVENTS, seconds - kept.events * DAY)
    return len(overdue)
