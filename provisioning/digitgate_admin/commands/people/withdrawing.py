"""Suspending and erasing."""

from typing import TYPE_CHECKING

import click

from digitgate_admin.cli.options import json_option, with_site, yes_option
from digitgate_admin.cli.output import cell, print_json, push_changes, report_receipts
from digitgate_admin.cli.prompts import confirm

if TYPE_CHECKING:
    from digitgate_admin.site import Person, Site


@click.command()
@click.argument("who")
@with_site
def suspend(site: "Site", who: str) -> None:
    """Keep someone out until 'resume'. Needs no passphrase; exits 1 unless every door confirms."""
    from digitgate_admin.site import denying

    with site.change():
        denying.suspend(site, person := site.people.find(who))
    click.echo(f"{person.label} is suspended.")
    push_changes(site)


@click.command()
@click.argument("who")
@with_site
def resume(site: "Site", who: str) -> None:
    """End a suspension. The same card works again."""
    person = site.people.find(who)
    if not person.standing.suspended:
        raise click.ClickException(f"{person.label} is not suspended: see 'digitgate people show'")
    site.unlock()
    with site.change():
        person = site.people.again(person)
        site.people.put(person.with_holder(term=max(person.standing.denial.term, site.number_floor) + 1))
        site.audit("person-resumed", person.id)
    click.echo(f"{person.label} is no longer suspended.")
    push_changes(site)


@click.command()
@click.argument("who")
@yes_option
@json_option
@with_site
def erase(site: "Site", who: str, yes: bool, as_json: bool) -> None:
    """Forget someone for good, here and at every door.

    It lists what is out of its reach: cards, backups and calibration scans. Logs keep their events, under an id that
    no longer leads to a name. Needs no passphrase; exits 1 unless every door confirms.
    """
    from digitgate_admin.site import denying
    from digitgate_admin.site.delivery import deliver

    person = site.people.find(who)
    confirm(f"Erase {person.label}? This cannot be undone.", yes)
    with site.change():
        denying.erase(site, [person.id], "on request")
    beyond = _out_of_reach(site, person)
    if not as_json:
        click.echo(f"{person.label} is erased." + " Out of reach:" * bool(beyond))
        for item in beyond:
            click.echo(f"  {item['what']}: {cell(item['where'])} ({item['remedy']})")
    receipts = deliver(site)
    if as_json:
        waiting = [receipt.door for receipt in receipts if receipt.problem]
        print_json({"id": person.id, "out_of_reach": beyond, "unconfirmed_doors": waiting})
    report_receipts(receipts)
    if site.db.changed_at("remnants"):
        raise click.ClickException("the database could not be rewritten, and may hold traces until it is")


def _out_of_reach(site: "Site", person: "Person") -> list[dict[str, str]]:
    from digitgate_admin.site.backups import known_backups
    from digitgate_admin.site.folder import damaged_databases
    from digitgate_admin.site.scans import collections_of

    found = []
    if person.enrolled and (person.holder.mode.has_record or person.last_issue > 1):
        found.append(("card", "any that they were issued", "it opens nothing; 'digitgate card wipe' clears it"))
    found += [("backup", backup.path, "delete it and its copies, or let it age out") for backup in known_backups(site)]
    found += [("damaged database", str(path), "delete it") for path in damaged_databases(site.folder)]
    found += [("calibration scans", scans.folder, "delete the folder") for scans in collections_of(site, person.id)]
    return [{"what": what, "where": where, "remedy": remedy} for what, where, remedy in found]
