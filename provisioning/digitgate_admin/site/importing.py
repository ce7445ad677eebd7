"""Merging a staff list into the site. It adds and changes people, and never takes anyone away."""

from collections import defaultdict
from dataclasses import dataclass, field

from msgspec.structs import replace

from digitgate.errors import DigitgateError
from digitgate_admin import staff_list
from digitgate_admin.site.details import audit_differences, check_dates, check_groups, exclusive_values
from digitgate_admin.site.people import labels
from digitgate_admin.site.person import Person, folded
from digitgate_admin.site.site import Site

_SHOWN = 20
_KEPT_IF_EMPTY = ("groups", "mode", "badge", "number")
_DATES = ("valid_from", "valid_until")  # an empty cell means no limit


@dataclass
class Plan:
    added: list[Person] = field(default_factory=list)
    changed: list[tuple[Person, Person]] = field(default_factory=list)
    unchanged: int = 0
    unlisted: list[Person] = field(default_factory=list)
    known: list[Person] = field(default_factory=list)  # everyone, as the plan found them

    @property
    def concerns_doors(self) -> bool:
        return any(before.enrolled and before.holder != after.holder for before, after in self.changed)


def plan_import(site: Site, staff: staff_list.StaffList) -> Plan:
    plan = Plan(known=site.people.all())
    matcher, problems, placed = _Matcher(plan.known), [], []
    for row in staff.people:
        try:
            before = matcher.match(row)
            after = _merged(before or Person.new(row.name), row, staff.columns)
        except DigitgateError as error:
            problems.append(f"row {row.row}: {error}")
            continue
        placed.append((row.row, after))
        if before is None:
            plan.added.append(after)
        elif before == after:
            plan.unchanged += 1
        else:
            plan.changed.append((before, after))
    plan.unlisted = [person for person in plan.known if person.id not in matcher.rows]
    if problems := problems + _clashes(placed, plan.unlisted):
        more = [f"and {len(problems) - _SHOWN:,} more"] * (len(problems) > _SHOWN)
        raise DigitgateError("\n  ".join(["nothing was imported:", *problems[:_SHOWN], *more]))
    _check_groups(site, plan)
    return plan


def carry_out(site: Site, plan: Plan) -> None:
    with site.change():
        if site.people.all() != plan.known:
            raise DigitgateError(
                "someone changed the site's people during the preview: nothing was imported; try again"
            )
        _check_groups(site, plan)
        site.people.put(*plan.added)
        site.people.put(*(after for before, after in plan.changed if before.holder != after.holder))
        site.people.put(*(after for before, after in plan.changed if before.holder == after.holder), for_doors=False)
        for before, after in plan.changed:
            audit_differences(site, before, after)
        site.audit("people-imported", detail=f"{len(plan.added)} added, {len(plan.changed)} changed")


class _Matcher:
    """A row is the person with its staff id, or else the only one with its name who has no other staff id."""

    def __init__(self, people: list[Person]) -> None:
        self.rows: dict[str, int] = {}  # by the id of the person whom the row names
        self._new_names: dict[str, staff_list.Person] = {}
        self._by_staff_id = {person.staff_id: person for person in people if person.staff_id}
        self._by_name = defaultdict(list)
        for person in people:
            if not person.visitor:
                self._by_name[folded(person.name)].append(person)

    def match(self, row: staff_list.Person) -> Person | None:
        person = self._by_staff_id.get(row.staff_id) or self._namesake(row)
        if person and (first := self.rows.setdefault(person.id, row.row)) != row.row:
            raise DigitgateError(f"row {first} names {person.label} too; give each a staff id with 'people change'")
        return person

    def _namesake(self, row: staff_list.Person) -> Person | None:
        name = folded(row.name)
        found = [person for person in self._by_name.get(name, ()) if not (row.staff_id and person.staff_id)]
        if len(found) > 1:
            raise DigitgateError(f"it could be {labels(found)}; give them staff ids, here and with 'people change'")
        first = self._new_names.setdefault(name, row)
        if not found and first is not row and not (first.staff_id and row.staff_id):
            raise DigitgateError(
                f"row {first.row} has the same name; drop one, or tell them apart in a 'staff id' column"
            )
        return found[0] if found else None


def _merged(person: Person, row: staff_list.Person, columns: frozenset[str]) -> Person:
    changes = {name: getattr(row, name) for name in _DATES if name in columns}
    changes |= {name: value for name in _KEPT_IF_EMPTY if (value := getattr(row, name)) not in (None, (), b"")}
    old, holder = person.holder, replace(person.holder, **changes)
    if person.enrolled and (holder.mode, holder.badge) != (old.mode, old.badge):
        raise DigitgateError(f"{person.label} is enrolled, so only 'people enrol' can change their mode or badge")
    check_dates(holder)
    return replace(person, holder=holder, name=row.name, staff_id=row.staff_id or person.staff_id)


def _clashes(placed: list[tuple[int, Person]], others: list[Person]) -> list[str]:
    owners = {value: person for person in others for value in exclusive_values(person)}
    return [
        f"row {row}: {owner.label} has the same {value[0]}"
        for row, person in placed
        for value in exclusive_values(person)
        if (owner := owners.setdefault(value, person)) is not person
    ]


def _check_groups(site: Site, plan: Plan) -> None:
    people = [*plan.added, *(after for _, after in plan.changed)]
    check_groups({group for person in people for group in person.holder.groups}, site.rules.groups)
