"""Backups, restoring, and how long things are kept."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from digitgate_admin.cli.interrupts import end_cleanly_on_hangup, uninterrupted
from digitgate_admin.cli.options import json_option, passphrase_file, site_folder, site_options, with_site, yes_option
from digitgate_admin.cli.output import print_fields, report_receipts, say
from digitgate_admin.cli.prompts import ask_passphrase, confirm

if TYPE_CHECKING:
    from digitgate_admin.site import Site
    from digitgate_admin.site.archive import Contents
    from digitgate_admin.site.restoring import Draft

DAYS = click.IntRange(1, 3650)


@click.command()
@click.argument("target", type=click.Path(path_type=Path), required=False)
@click.option("--keep", type=click.IntRange(1), help="Delete all but this many of the site's backups in the folder.")
@with_site
def backup(site: "Site", target: Path | None, keep: int | None) -> None:
    """Write an encrypted backup, and print its path.

    TARGET is a folder or a new file. It takes no passphrase to write, and the passphrase to restore.
    With no TARGET it goes to backups/ in the site's folder, where the newest 30 are kept; digitgate-backup.timer
    does that daily. Keep a copy on another machine.
    """
    from digitgate_admin.site.backups import back_up

    click.echo(back_up(site, target, keep))


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@yes_option
@site_options
def restore(file: Path, yes: bool) -> None:
    """Restore a backup, whole or not at all.

    Each door that answers is asked who has been revoked, suspended or erased since, and they stay so. A site that is
    in the folder already is asked too, keeps whatever access it has narrowed since, and is backed up before it is
    replaced. A door that lacks the newest keys is not trusted until 'site door replace'.
    """
    from digitgate_admin.site.archive import open_backup
    from digitgate_admin.site.folder import damaged_databases
    from digitgate_admin.site.restoring import drafting

    folder = site_folder()
    with end_cleanly_on_hangup():
        contents, keys = open_backup(file, partial(ask_passphrase, passphrase_file()))
        with drafting(file, contents, keys, folder) as draft:
            people, lockdown = len(draft.site.people), draft.site.lockdown
            say(f"The backup was made {_age(contents)}. People in it who are not known to be erased: {people:,}.")
            _tell_of_doors(draft)
            say(f"People withdrawn since, who stay so: {draft.withdrawn:,}. Cards issued since must be issued again.")
            _tell_of_access(draft)
            if lockdown and lockdown.on:
                say("The site is locked down in it: 'digitgate site lockdown off' ends that.")
            confirm(f"Restore it to {folder}?", yes)
            with uninterrupted():
                draft.site.audit("site-restored", detail=f"from a backup made {_age(contents)}")
                draft.commit()
    click.echo(f"The site is restored to {folder}, from a backup made {_age(contents)}.")
    for path in damaged_databases(folder):
        say(f"A damaged database is kept as {path}. It holds names: delete it once it is of no use.")
    say("Doors get its roster with the next change, or now with 'digitgate site push'.")


@click.command()
@click.option("--people", type=DAYS, metavar="DAYS", help="Erase people this long after they expire or are revoked.")
@click.option("--visitors", type=DAYS, metavar="DAYS", help="The same, for visitors.")
@click.option("--events", type=DAYS, metavar="DAYS", help="Keep the site's log this long.")
@json_option
@with_site
def retention(site: "Site", as_json: bool, **days: int | None) -> None:
    """Show or set how many days things are kept.

    The limits apply by themselves each day, while the clock is trusted. A door's own log follows its config.
    """
    from msgspec.structs import asdict, replace

    from digitgate_admin.site.retention import limits

    if changes := {what: count for what, count in days.items() if count}:
        site.unlock()  # a short limit would erase the audit trail
        with site.change():
            site.db.put("retention", replace(limits(site), **changes))
            site.audit("retention-changed", detail=", ".join(f"{what} {count} days" for what, count in changes.items()))
    print_fields({f"{what}_days": count for what, count in asdict(limits(site)).items()}, as_json)


@click.command()
@with_site
def tidy(site: "Site") -> None:
    """Apply the retention limits, and tell doors. The daily timer runs this."""
    from digitgate_admin.site.delivery import deliver, lacks_denials
    from digitgate_admin.site.retention import apply_limits

    if now := site.clock.now().wall:
        apply_limits(site, now)
        click.echo("The retention limits are applied.")
    else:
        say("Neither NTP nor a clock chip vouches for the time, so nothing is erased by age.")
    report_receipts(deliver(site, [door for door in site.doors.all() if lacks_denials(site, door)]))


def _tell_of_doors(draft: "Draft") -> None:
    answered = False
    for receipt in draft.receipts:
        if (door := draft.site.doors.find(receipt.door)).is_doubted():
            say(f"Door {door.name} gets no keys: {door.doubt}.")
        elif receipt.problem:
            say(f"Door {door.name} did NOT answer: {receipt.problem}")
        else:
            say(f"Door {door.name} answered.")
            answered = True
    if not answered:
        say("No door answered, so cards that were revoked since the backup may be on its roster.")
    if draft.receipts and not draft.has_present:
        say("These are the backup's doors. Remove again any that was taken out since, before any key is rotated.")


def _tell_of_access(draft: "Draft") -> None:
    if not draft.has_present:
        say(
            "Every change since the backup to groups, dates, waivers, hours or unlock hours is UNDONE, even one that "
            "took access away: repeat those first. Calibration scans collected since are no longer on record."
        )
    for person in draft.narrowed:
        say(f"{person.label} keeps only the groups, dates and waiver that both the backup and the present site allow.")
    if draft.kept_rules:
        say("Groups' doors and hours, holidays, unlock hours and the time zone stay as they are now.")


def _age(contents: "Contents") -> str:
    from datetime import UTC, datetime

    made = datetime.fromtimestamp(contents.time, UTC)
    hours = (datetime.now(UTC) - made).total_seconds() / 3600
    ago = "later than this machine's time" if hours < 0 else f"{hours:.1f} hours ago"
    ago = f"{hours // 24:.0f} days ago" if hours >= 48 else ago
    return f"on {made:%Y-%m-%d %H:%M} UTC, {ago}" + " (by a clock that nothing vouched for)" * (not contents.trusted)
