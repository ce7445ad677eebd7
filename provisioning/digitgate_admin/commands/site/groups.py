"""`digitgate site group`."""

from typing import TYPE_CHECKING

import click

from digitgate.errors import DigitgateError
from digitgate_admin.cli.options import json_option, with_site
from digitgate_admin.cli.output import print_json, print_table
from digitgate_admin.cli.values import DOOR_NAME, GROUP
from digitgate_admin.commands.site.rules import changing_rules, hours_option

if TYPE_CHECKING:
    from digitgate.access.schedule import Span
    from digitgate_admin.site import Site

door_option = click.option("--door", "doors", type=DOOR_NAME, multiple=True, help="Only this door. May be repeated.")


@click.group()
def group() -> None:
    """Say who may pass which doors, and when.

    A person gets in where any one of their groups allows it. Those who were given none are in 'everyone', which
    starts out as every door at all times.
    """


@group.command()
@click.argument("name", type=GROUP)
@door_option
@hours_option
@with_site
def add(site: "Site", name: str, doors: tuple[str, ...], hours: tuple["Span", ...]) -> None:
    """Add a group: for every door and all hours, unless limited."""
    from msgspec.structs import replace

    from digitgate.access.schedule import Group

    with changing_rules(site, "group-added", name) as rules:
        if name in rules.groups:
            raise DigitgateError(f"the group '{name}' exists already: see 'digitgate site group change --help'")
        site.set_rules(replace(rules, groups=rules.groups | {name: Group(_known(site, doors), hours or None)}))


@group.command()
@click.argument("name", type=GROUP)
@door_option
@click.option("--all-doors", is_flag=True, help="Every door, those added later too.")
@hours_option
@click.option("--always", is_flag=True, help="All hours, on holidays too.")
@with_site
def change(
    site: "Site", name: str, doors: tuple[str, ...], all_doors: bool, hours: tuple["Span", ...], always: bool
) -> None:
    """Replace a group's doors, its hours, or both."""
    from msgspec.structs import replace

    from digitgate_admin.site.details import check_groups

    if (doors and all_doors) or (hours and always) or not (doors or all_doors or hours or always):
        raise click.UsageError("give --door or --all-doors, or --hours or --always, or one of each")
    with changing_rules(site, "group-changed", name) as rules:
        check_groups([name], rules.groups)
        changed = rules.groups[name]
        changed = replace(changed, doors=_known(site, doors)) if doors or all_doors else changed
        changed = replace(changed, hours=hours or None) if hours or always else changed
        site.set_rules(replace(rules, groups=rules.groups | {name: changed}))


@group.command()
@click.argument("name", type=GROUP)
@with_site
def remove(site: "Site", name: str) -> None:
    """Remove a group that nobody is in."""
    from msgspec.structs import replace

    from digitgate_admin.site.details import check_groups
    from digitgate_admin.site.people import labels

    with changing_rules(site, "group-removed", name) as rules:
        check_groups([name], rules.groups)
        if members := [person for person in site.people.all() if name in person.holder.groups]:
            raise DigitgateError(f"'{name}' still has {labels(members)}: move them with 'digitgate people change'")
        site.set_rules(replace(rules, groups={key: kept for key, kept in rules.groups.items() if key != name}))


@group.command("list")
@json_option
@with_site
def list_groups(site: "Site", as_json: bool) -> None:
    """List the groups. In JSON, null is every door, or all hours."""
    from collections import Counter

    from digitgate_admin.site.hours import spell_hours

    members = Counter(name for person in site.people.all() for name in person.holder.groups)
    rows = [
        (name, members[name], each.doors and sorted(each.doors), each.hours and list(map(spell_hours, each.hours)))
        for name, each in sorted(site.rules.groups.items())
    ]
    header = ("group", "people", "doors", "hours")
    if as_json:
        print_json([dict(zip(header, row, strict=True)) for row in rows])
    else:
        print_table(header, ((name, count, doors or "all", hours or "always") for name, count, doors, hours in rows))


def _known(site: "Site", doors: tuple[str, ...]) -> frozenset[str] | None:
    return frozenset(site.doors.find(name).name for name in doors) or None
