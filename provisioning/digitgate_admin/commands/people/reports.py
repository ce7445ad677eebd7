"""Listing people, and all that the site holds on one of them."""

import sys
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

import click

from digitgate_admin.cli.options import json_option, with_site
from digitgate_admin.cli.output import as_json_text, print_fields, print_rows, say
from digitgate_admin.cli.values import GROUP

if TYPE_CHECKING:
    from digitgate_admin.site import Person, Site

STATES = ("active", "not-enrolled", "not-yet-valid", "expired", "suspended", "revoked")
LISTED = ("id", "name", "state", "mode", "groups", "valid_until")
STAFF_LIST = ("name", "staff_id", "groups", "valid_from", "valid_until", "mode", "badge", "number")


def facts(person: "Person", today: date) -> dict[str, object]:
    holder = person.holder
    return {
        "id": person.id,
        "name": person.name,
        "staff_id": person.staff_id or None,
        "state": person.state(today),
        "visitor": person.visitor,
        "mode": holder.mode,
        "groups": holder.groups,
        "valid_from": holder.valid_from,
        "valid_until": holder.valid_until,
        "waiver_until": holder.waiver_until,
        "long_unlock": holder.long_unlock,
        "badge": holder.badge.hex(":").upper() or None,
        "number": holder.number,
        "issue": holder.issue or None,
        "key_version": person.key_version or None,
        "hands": len(person.pipelines),
        "templates_kept": ("in the store" if person.in_store else "on the card") if person.pipelines else None,
        "pipelines": person.pipelines,
        "consent_given": person.consent and person.consent.time,
        "consent_recorded_by": person.consent and person.consent.recorded_by,
        "consent_statement": person.consent and person.consent.statement,
    }


@click.command("list")
@click.argument("text", required=False)
@click.option("--group", type=GROUP, help="Only those in this group.")
@click.option("--state", type=click.Choice(STATES), help="Only those in this state.")
@click.option("--csv", "as_csv", is_flag=True, help="As a staff list, without visitors, that 'import' reads back.")
@json_option
@with_site
def list_people(
    site: "Site", text: str | None, group: str | None, state: str | None, as_csv: bool, as_json: bool
) -> None:
    """List everyone, or those with TEXT in their name."""
    if as_csv and as_json:
        raise click.UsageError("give --csv or --json, not both")
    today = site.today()
    rows = [
        facts(person, today)
        for person in (site.people.search(text) if text else site.people.all())
        if group in (None, *person.holder.groups) and (not state or person.state(today) == state)
    ]
    if as_csv:
        from digitgate_admin.staff_list import write_csv

        header = [column.replace("_", " ") for column in STAFF_LIST]
        write_csv(sys.stdout, [header, *([row[column] for column in STAFF_LIST] for row in rows if not row["visitor"])])
    else:
        print_rows(rows if as_json else [{key: row[key] for key in LISTED} for row in rows], as_json, "Nobody.")


@click.command()
@click.argument("who")
@json_option
@with_site
def show(site: "Site", who: str, as_json: bool) -> None:
    """Show one person."""
    print_fields(facts(site.people.find(who), site.today()), as_json)


@click.command()
@click.argument("who")
@click.option("-o", "--output", type=click.Path(dir_okay=False, path_type=Path), help="A new file, closed to others.")
@click.option("--with-templates", is_flag=True, help="Include stored templates, in base64. Needs the passphrase.")
@click.option("--json", "as_json", is_flag=True, expose_value=False, hidden=True)
@with_site
def export(site: "Site", who: str, output: Path | None, with_templates: bool) -> None:
    """Write all that the site holds on one person. It is JSON: details, consent, and events from every door."""
    from datetime import UTC, datetime

    from msgspec.structs import asdict

    from digitgate.audit import Query
    from digitgate.files import write_whole
    from digitgate_admin.site.delivery import collect_events
    from digitgate_admin.site.scans import collections_of

    person = site.people.find(who)
    if output and output.exists():
        raise click.ClickException(f"{output} exists already: name a new file")
    data = facts(person, site.today())
    if with_templates:
        data["stored_templates"] = site.people.templates(person.id, site.unlock())
    silent = [receipt for receipt in collect_events(site) if receipt.problem]
    data["calibration_scans"] = collections_of(site, person.id)
    data["events"] = [
        asdict(event) | {"time": datetime.fromtimestamp(event.time, UTC)}
        for event in site.log.find(Query(holders=(person.id,)))
    ]
    data["doors_not_reached"] = [receipt.door for receipt in silent]
    with site.change():
        site.audit("person-exported", person.id, "with templates" * with_templates)
    if output:
        write_whole(output, f"{as_json_text(data)}\n".encode())
    else:
        click.echo(as_json_text(data))
    for receipt in silent:
        say(f"The latest events of door {receipt.door} are missing: {receipt.problem}")
