"""What must hold of a person's details, wherever they were typed."""

from collections.abc import Container, Iterable

from msgspec.structs import astuple

from digitgate.access.roster import Holder
from digitgate.audit import printable
from digitgate.errors import DigitgateError
from digitgate_admin.site.person import Person
from digitgate_admin.site.site import Site


def check_groups(wanted: Iterable[str], known: Container[str]) -> None:
    if unknown := sorted({group for group in wanted if group not in known}):
        names = ", ".join(f"'{printable(group)}'" for group in unknown[:20])
        raise DigitgateError(f"the site has no group {names}: see 'digitgate site group add --help'")


def check_dates(holder: Holder) -> None:
    if holder.valid_from and holder.valid_until and holder.valid_until < holder.valid_from:
        raise DigitgateError(f"access would end on {holder.valid_until}, before it begins on {holder.valid_from}")


def check_details(site: Site, person: Person) -> None:
    check_groups(person.holder.groups, site.rules.groups)
    check_dates(person.holder)
    mine = exclusive_values(person)
    for other in site.people.sharing(person):
        for what, _ in mine & exclusive_values(other):
            raise DigitgateError(f"{other.label} has the same {what}")


def exclusive_values(person: Person) -> set[tuple[str, object]]:
    """What nobody else may have. A badge and its panel number pass on once their holder is revoked."""
    values: dict[str, object] = {"staff id": person.staff_id or None}
    if person.has_credential or not person.enrolled:
        values |= {"badge": person.holder.badge or None, "panel number": person.holder.number}
    return {(what, value) for what, value in values.items() if value is not None}


def differences(before: Person, after: Person) -> dict[str, tuple[object, object]]:
    fields = ("name", "staff_id", *Holder.__struct_fields__)
    olds, news = ((person.name, person.staff_id, *astuple(person.holder)) for person in (before, after))
    return {field: (old, new) for field, old, new in zip(fields, olds, news, strict=True) if old != new}


def audit_differences(site: Site, before: Person, after: Person) -> None:
    """The log names a field that identifies someone, but never gives its value."""
    told = [
        field if field in ("name", "staff_id", "badge", "number") else f"{field} {_plain(value)}"
        for field, (_, value) in differences(before, after).items()
    ]
    site.audit("person-changed", after.id, "; ".join(told).replace("_", " "))


def _plain(value: object) -> str:
    return ", ".join(value) if isinstance(value, tuple) else str(value).lower()
