"""Making the site's keys, and replacing them."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from digitgate.errors import DigitgateError
from digitgate_admin.cli.interrupts import end_cleanly_on_hangup
from digitgate_admin.cli.options import json_option, passphrase_file, site_folder, site_options, with_site, yes_option
from digitgate_admin.cli.output import print_fields, print_json, print_table, report_receipts, say
from digitgate_admin.cli.prompts import ask_new_passphrase, confirm
from digitgate_admin.cli.values import TIME_ZONE

if TYPE_CHECKING:
    from digitgate_admin.site import Person, Site


@click.command()
@click.option("--time-zone", type=TIME_ZONE, help="In which hours and dates are meant.  [default: this machine's]")
@site_options
def init(time_zone: str | None) -> None:
    """Make a new site, with its keys under a passphrase.

    Nothing can recover a lost passphrase, and backups need it too. Keep a copy in a safe.
    """
    from digitgate_admin.site import Site
    from digitgate_admin.site.folder import prepare_folder
    from digitgate_admin.site.site import refuse_second_site
    from digitgate_admin.site.zones import machine_zone

    folder, zone = site_folder(), time_zone or machine_zone()
    refuse_second_site(folder)
    with end_cleanly_on_hangup():
        prepare_folder(folder)
        Site.create(folder, ask_new_passphrase(passphrase_file()), zone).close()
    click.echo(f"The site is in {folder}, in the time zone {zone}.")
    say("Keep the passphrase safe: nothing can recover it. Next: digitgate site door add NAME")


@click.command()
@click.option("--new-passphrase-file", type=click.Path(dir_okay=False, path_type=Path), help="Read the new one here.")
@with_site
def passphrase(site: "Site", new_passphrase_file: Path | None) -> None:
    """Change the passphrase. Earlier backups keep the old one."""
    from msgspec.structs import replace

    locked = site.unlock().lock(ask_new_passphrase(new_passphrase_file, "--new-passphrase-file"))
    with site.change():
        site.db.put("keyring", replace(site.keyring, locked=locked))
        site.audit("passphrase-changed")
    click.echo("The passphrase is changed. Earlier backups still open with the old one: make a new one, and drop them.")


@click.command("keys")
@json_option
@with_site
def show_keys(site: "Site", as_json: bool) -> None:
    """Show which doors and cards are still on older keys."""
    keyring, cards = site.keyring, _on_older_keys(site)
    doors = [door.name for door in site.doors.all() if door.key_versions != keyring.versions]
    facts = {"newest": keyring.newest, "accepted": keyring.versions, "doors_behind": doors}
    rows = [{"id": person.id, "name": person.name, "key_version": person.key_version} for person in cards]
    if as_json:
        print_json(facts | {"cards_behind": rows})
        return
    print_fields(facts | {"cards_behind": len(cards)}, as_json=False)
    if rows:
        print_table(("id", "name", "key version"), (list(row.values()) for row in rows))


@click.command()
@click.option("--now", is_flag=True, help="After a theft: doors refuse every card until it is re-keyed.")
@yes_option
@with_site
def rotate(site: "Site", now: bool, yes: bool) -> None:
    """Move to new keys. Nobody is scanned again, and each door restarts once.

    As a routine, old cards keep working: run 'card rekey' on each at leisure, then 'site retire-keys'.
    After a door was stolen, take it out with 'site door remove' first, then pass --now.
    """
    from digitgate_admin.site.delivery import listen

    if now:
        doors = ", ".join(door.name for door in site.doors.all() if not door.is_doubted()) or "no door"
        confirm(f"Every card stops working until it is re-keyed, and the new keys go to: {doors}. Go on?", yes)
    site.unlock()
    listen(site, [door for door in site.doors.all() if not door.key_versions])  # a restore may have lost rotations
    with site.change():
        newest = site.unlock().rotated().newest
        site.db.put("keyring", site.keyring.raised(newest, newest if now else 1))
        site.db.stamp()
        site.audit("keys-rotated", detail=f"to version {newest}" + ", retiring the others" * now)
    click.echo(f"The keys are at version {newest}. {len(_on_older_keys(site))} cards need 'digitgate card rekey'.")
    _hand_out(site)


@click.command()
@yes_option
@with_site
def retire_keys(site: "Site", yes: bool) -> None:
    """End a rotation: doors forget all keys but the newest.

    A card that was missed stops working, and can still be re-keyed.
    """
    from digitgate_admin.site.people import labels

    newest = site.keyring.newest
    if site.keyring.oldest == newest:
        raise DigitgateError("no rotation is under way: 'digitgate site rotate' starts one")
    if cards := _on_older_keys(site):
        confirm(f"These cards stop working until they are re-keyed: {labels(cards)}. Go on?", yes)
    site.unlock()
    with site.change():
        site.db.put("keyring", site.keyring.raised(newest, newest))
        site.db.stamp()
        site.audit("keys-retired", detail=f"before version {newest}")
    click.echo(f"Keys before version {newest} are retired.")
    _hand_out(site)


def _on_older_keys(site: "Site") -> list["Person"]:
    newest = site.keyring.newest
    return [p for p in site.people.all() if p.has_credential and p.holder.mode.has_record and p.key_version < newest]


def _hand_out(site: "Site") -> None:
    from digitgate_admin.site.credentials import push_with_keys

    report_receipts(push_with_keys(site, site.doors.all()))
