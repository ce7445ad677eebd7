"""How the site stands, and bringing its doors up to date."""

from datetime import UTC, datetime
from typing import TYPE_CHECKING

import click

from digitgate_admin.cli.options import json_option, with_site, yes_option
from digitgate_admin.cli.output import print_fields, print_json, print_rows, report_receipts, say
from digitgate_admin.cli.prompts import confirm

if TYPE_CHECKING:
    from digitgate_admin.site import Site


def local_time(site: "Site", seconds: float | None) -> datetime | None:
    return None if seconds is None else site.rules.local(datetime.fromtimestamp(int(seconds), UTC))


def door_rows(site: "Site") -> list[dict[str, object]]:
    from digitgate_admin.site.delivery import lacks

    return [
        {"door": door.name, "route": door.route, "lacks": lacks(site, door), "last_heard": local_time(site, door.heard)}
        for door in site.doors.all()
    ]


@click.command()
@json_option
@with_site
def status(site: "Site", as_json: bool) -> None:
    """Show the site, and what each door has yet to confirm. Exits 1 if any has."""
    from digitgate_admin.site.backups import known_backups

    backups, doors = known_backups(site), door_rows(site)
    facts = {
        "folder": str(site.folder),
        "id": site.keyring.site.hex(),
        "time_zone": site.rules.time_zone,
        "people": len(site.people),
        "roster_version": site.serial,
        "key_versions": site.keyring.versions,
        "lockdown": bool(site.lockdown and site.lockdown.on),
        "clock_trusted": site.clock.trusted,
        "last_backup": local_time(site, backups[-1].time) if backups else None,
    }
    if as_json:
        print_json(facts | {"doors": doors})
    else:
        print_fields(facts | {"last_backup": facts["last_backup"] or "never"}, as_json=False)
        click.echo()
        print_rows(doors, as_json=False, empty="The site has no doors yet: see 'digitgate site door add --help'.")
    if any(door["lacks"] for door in doors):
        raise click.ClickException("not every door is up to date: run 'digitgate site push'")


@click.command()
@click.argument("doors", nargs=-1)
@click.option("--whole", is_flag=True, help="Send the whole roster, even over one from a newer copy of the site.")
@click.option("--denials-only", is_flag=True, help="Send only what takes access away, with no passphrase.")
@yes_option
@with_site
def push(site: "Site", doors: tuple[str, ...], whole: bool, denials_only: bool, yes: bool) -> None:
    """Send DOORS, or all doors, whatever they lack.

    Every change is pushed as it is made, so this is for doors that were off. It asks for the passphrase only if
    something that gives access is waiting. Exits 1 unless every door confirms.
    """
    from digitgate_admin.site.credentials import push_with_keys
    from digitgate_admin.site.delivery import deliver, lacks, listen
    from digitgate_admin.site.restoring import start_afresh

    if whole and denials_only:
        raise click.UsageError("give --whole or --denials-only, not both")
    names = [site.doors.find(name).name for name in doors] or [door.name for door in site.doors.all()]
    if not names:
        say("The site has no doors yet: see 'digitgate site door add --help'.")
        return
    receipts = deliver(site, [site.doors.find(name) for name in names])
    heard = [site.doors.find(name) for name in names]
    answered = {receipt.door for receipt in receipts if not receipt.problem}
    if whole or (not denials_only and any(lacks(site, door) for door in heard if door.name in answered)):
        site.unlock()
        if whole and (ahead := [door.name for door in heard if door.ahead]):
            confirm(f"{', '.join(ahead)} would lose changes made by a newer copy of the site. Go on?", yes)
            with site.change():
                start_afresh(site)
                site.audit("doors-overruled", detail=", ".join(ahead))
            listen(site, heard)
        receipts = push_with_keys(site, [site.doors.find(name) for name in names], whole=whole)
    report_receipts(receipts)
