"""Checking and importing staff lists."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from digitgate_admin.cli.options import json_option, with_site, yes_option
from digitgate_admin.cli.output import cell, print_json, print_rows, push_changes, push_if_behind, say
from digitgate_admin.cli.prompts import confirm

if TYPE_CHECKING:
    from digitgate_admin.site import Site
    from digitgate_admin.site.importing import Plan
    from digitgate_admin.staff_list import StaffList

SHOWN = 20  # of each kind, in a preview
COLUMNS = """FILE is CSV or xlsx. Only the column 'name' is required; the others are 'staff id', 'groups', 'valid from',
'valid until', 'mode', 'badge' and 'number'."""

file_argument = click.argument("file", type=click.Path(path_type=Path))
dates_option = click.option(
    "--dates", type=click.Choice(["day-first", "month-first"]), help="How to read a date such as 03/04/2027."
)


@click.command(epilog=COLUMNS)
@file_argument
@dates_option
@json_option
def check(file: Path, dates: str | None, as_json: bool) -> None:
    """Show how a staff list would be read. Needs no site."""
    from msgspec.structs import asdict

    staff = _read(file, dates)
    rows = [
        asdict(person) | {"badge": cell(person.badge) or None, "staff_id": person.staff_id or None}
        for person in staff.people
    ]
    if as_json:
        print_json({"people": [{key: value for key, value in row.items() if key != "row"} for row in rows]})
        return
    shown = {"row", *staff.columns}
    print_rows([{key: value for key, value in row.items() if key in shown} for row in rows], False, "It lists nobody.")


@click.command("import", epilog=COLUMNS)
@file_argument
@dates_option
@click.option("--dry-run", is_flag=True, help="Show the whole preview, and stop.")
@yes_option
@json_option
@with_site
def import_list(site: "Site", file: Path, dates: str | None, dry_run: bool, yes: bool, as_json: bool) -> None:
    """Add and update people from a staff list.

    It shows a preview, then imports all of it or none. A row is matched to a person by staff id, or else by name.
    An empty date means no limit; any other empty cell changes nothing.
    Whoever is not in the file stays as they are.
    """
    from digitgate_admin.site.importing import carry_out, plan_import

    plan = plan_import(site, _read(file, dates))
    for line in _preview(plan, None if dry_run else SHOWN):
        click.echo(line, err=as_json or not dry_run)
    imported = bool(plan.added or plan.changed) and not dry_run
    if imported:
        confirm("Import this?", yes)
        if plan.concerns_doors:
            site.unlock()
        carry_out(site, plan)
    counts = {"added": len(plan.added), "changed": len(plan.changed), "unchanged": plan.unchanged}
    if as_json:
        print_json(counts | {"not_in_file": len(plan.unlisted), "imported": imported})
    elif not dry_run:
        click.echo("Imported: " + ", ".join(f"{count:,} {what}" for what, count in counts.items()) + ".")
    if imported and plan.concerns_doors:
        push_changes(site)
    elif not dry_run and any(person.enrolled for person in plan.known):
        push_if_behind(site)


def _read(file: Path, dates: str | None) -> "StaffList":
    from digitgate_admin.staff_list import DateOrder, read_staff_list

    staff = read_staff_list(file, DateOrder(dates) if dates else None)
    if staff.ignored_columns:
        say(f"Warning: these columns are ignored: {cell(staff.ignored_columns)}")
    for warning in staff.warnings:
        say(f"Warning: {cell(warning)}")
    return staff


def _preview(plan: "Plan", limit: int | None) -> list[str]:
    from digitgate_admin.site.details import differences

    def told(old: object, new: object) -> str:
        return f"{cell(old) or 'none'} -> {cell(new) or 'none'}"

    lines = [
        f"+ {cell(person.name)}: {cell(person.holder.groups)}, until {person.holder.valid_until or 'further notice'}"
        for person in plan.added[:limit]
    ]
    for before, after in plan.changed[:limit]:
        changes = (f"{field.replace('_', ' ')} {told(*pair)}" for field, pair in differences(before, after).items())
        lines.append(f"~ {before.label}: {'; '.join(changes)}")
    staying = [person for person in plan.unlisted if person.has_credential and not person.visitor]
    lines += [f"? {person.label} is not in the file, and keeps their access" for person in staying[:limit]]
    if hidden := len(plan.added) + len(plan.changed) + len(staying) - len(lines):
        lines.append(f"  and {hidden:,} more, which --dry-run shows")
    return [*lines, f"{len(plan.added):,} to add, {len(plan.changed):,} to change, {plan.unchanged:,} the same."]
