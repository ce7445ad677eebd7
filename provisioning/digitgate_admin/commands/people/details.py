"""Adding a person, and changing what is known of them."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from digitgate.errors import DigitgateError
from digitgate_admin.cli.options import Command, with_site
from digitgate_admin.cli.output import push_changes, push_if_behind, say
from digitgate_admin.cli.values import BADGE, DAY_HELP, GROUPS, MODES, NAME, NUMBER, STAFF_ID, parse_day

if TYPE_CHECKING:
    from digitgate_admin.site import Person, Site

LONGEST_WAIVER = 90  # days
DAYS_EPILOG = f"A DAY is {DAY_HELP}. Both ends are included."
Groups = tuple[tuple[str, ...], ...]

group_option = click.option("--group", "groups", type=GROUPS, multiple=True, help="May be repeated.")
from_option = click.option("--from", "valid_from", metavar="DAY", help="The first day of access, or 'none'.")
number_option = click.option("--number", type=NUMBER, help="What an access panel knows them by.")


def detail_options(command: Command) -> Command:
    until = click.option("--until", "valid_until", metavar="DAY", help="The last day of access, or 'none'.")
    staff_id = click.option("--staff-id", type=STAFF_ID, help="Tells namesakes apart, in staff lists too.")
    slow = click.option("--long-unlock/--usual-unlock", default=None, help="Whether they need longer to get through.")
    return group_option(from_option(until(staff_id(number_option(slow(command))))))


def with_details(site: "Site", person: "Person", details: dict[str, Any]) -> "Person":
    """Options that were not given change nothing."""
    from msgspec.structs import replace

    given = {field: value for field, value in details.items() if value not in (None, ())}
    for field in given.keys() & {"valid_from", "valid_until"}:
        given[field] = None if given[field].lower() in ("none", "never") else parse_day(given[field], site.today())
    if "groups" in given:
        given["groups"] = _flat(given["groups"])
    own = {field: given.pop(field) for field in given.keys() & {"name", "staff_id"}}
    return replace(person.with_holder(**given), **own)


@click.command(epilog=DAYS_EPILOG)
@click.argument("name", type=NAME)
@click.option("--mode", type=click.Choice(MODES), default="card", show_default=True, help="See 'enrol --help'.")
@click.option("--badge", type=BADGE, help="The serial number of their existing badge, for that mode.")
@detail_options
@with_site
def add(site: "Site", name: str, mode: str, **details: Any) -> None:
    """Add one person, and print their id. Without --group, they are in 'everyone'."""
    from digitgate.access.roster import Mode
    from digitgate_admin.site import Person
    from digitgate_admin.site.details import check_details

    person = with_details(site, Person.new(name, mode=Mode(mode)), details)
    with site.change():
        check_details(site, person)
        if not person.staff_id and (namesakes := [p for p in site.people.named(name) if not p.visitor]):
            raise DigitgateError(f"the site has {namesakes[0].label} already: give a namesake a --staff-id")
        site.people.put(person)
        site.audit("person-added", person.id)
    click.echo(person.id)
    say(f"Next: digitgate people enrol {person.id}")


@click.command(epilog=DAYS_EPILOG)
@click.argument("who")
@click.option("--name", type=NAME, help="Their new name.")
@click.option("--add-group", type=GROUPS, multiple=True, help="Keep their groups, and add this one.")
@click.option("--remove-group", type=GROUPS, multiple=True, help="Take them out of this one.")
@detail_options
@with_site
def change(site: "Site", who: str, add_group: Groups, remove_group: Groups, **details: Any) -> None:
    """Change a person's name, groups or validity. Their card stays as it is.

    --group replaces all of their groups.
    """
    from digitgate_admin.site.details import check_groups

    if not (add_group or remove_group) and all(value in (None, ()) for value in details.values()):
        raise click.UsageError("say what to change")
    check_groups(_flat(remove_group), site.rules.groups)

    def changed(person: "Person") -> "Person":
        person = with_details(site, person, details)
        groups = _flat((person.holder.groups, *add_group))
        return person.with_holder(groups=tuple(group for group in groups if group not in _flat(remove_group)))

    _amend(site, who, changed)


@click.command(epilog=DAYS_EPILOG)
@click.argument("who")
@click.option("--until", metavar="DAY", help=f"The waiver's last day, at most {LONGEST_WAIVER} days away.")
@click.option("--end", is_flag=True, help="Ask for fingers again from now.")
@with_site
def waive(site: "Site", who: str, until: str | None, end: bool) -> None:
    """Let an injured holder in by their card alone, for a while.

    It holds at doors that accept 'card-only' and whose clock is trusted.
    """
    from digitgate.access.roster import Mode

    if bool(until) == end:
        raise click.UsageError("give either --until or --end")
    last = parse_day(until, site.today()) if until else None
    if last and not 0 <= (last - site.today()).days <= LONGEST_WAIVER:
        raise DigitgateError(f"a waiver ends within {LONGEST_WAIVER} days from today; for good, enrol as card-only")

    def waived(person: "Person") -> "Person":
        if person.holder.mode is not Mode.CARD or not person.has_credential:
            raise DigitgateError(f"{person.label} has no card with fingers: 'people enrol --mode card-only' gives one")
        return person.with_holder(waiver_until=last)

    _amend(site, who, waived)


def _amend(site: "Site", who: str, edit: Callable[["Person"], "Person"]) -> None:
    from digitgate_admin.site.details import audit_differences, check_details

    person = site.people.find(who)
    check_details(site, edited := edit(person))
    if for_doors := person.enrolled and edited.holder != person.holder:
        site.unlock()
    with site.change():
        before = site.people.again(person)
        check_details(site, after := edit(before))
        if after != before:
            site.people.put(after, for_doors=after.holder != before.holder)
            audit_differences(site, before, after)
    click.echo(f"{after.label} is {'changed' if after != before else 'so already'}.")
    if not after.holder.groups:
        say("They are in no group now, and get in nowhere.")
    if for_doors:
        push_changes(site)
    elif after.enrolled:
        push_if_behind(site)


def _flat(groups: Groups) -> tuple[str, ...]:
    return tuple(dict.fromkeys(group for several in groups for group in several))
