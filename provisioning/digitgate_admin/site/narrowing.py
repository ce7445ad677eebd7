"""A restore gives back no access that the site which it replaces had taken away by group, date, waiver or hours."""

from datetime import date

from msgspec.structs import replace

from digitgate.access.roster import Holder
from digitgate_admin.site.person import Person
from digitgate_admin.site.site import Site


def narrow_people(site: Site, present: Site) -> list[Person]:
    """Leave each person only what both sites allow them. Returns those who have less than the backup gave."""
    holders = {person.id: person.holder for person in present.people.all()}
    narrowed = [
        replace(person, holder=holder)
        for person in site.people.all()
        if (holder := _narrower(person.holder, holders.get(person.id, person.holder))) != person.holder
    ]
    site.people.put(*narrowed)
    return narrowed


def keep_rules(site: Site, present: Site) -> bool:
    """Take the present site's groups, hours and holidays. Returns whether the backup's were different."""
    old, used = site.rules, {group for person in site.people.all() for group in person.holder.groups}
    groups = {name: group for name, group in old.groups.items() if name in used} | present.rules.groups
    site.set_rules(replace(present.rules, groups=groups))
    return site.rules != old


def _narrower(one: Holder, other: Holder) -> Holder:
    def given(*days: date | None) -> list[date]:
        return [day for day in days if day]

    return replace(
        one,
        groups=tuple(group for group in one.groups if group in other.groups),
        valid_from=max(given(one.valid_from, other.valid_from), default=None),
        valid_until=min(given(one.valid_until, other.valid_until), default=None),
        waiver_until=one.waiver_until and other.waiver_until and min(one.waiver_until, other.waiver_until),
    )
