"""`digitgate site door`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from digitgate.errors import DigitgateError
from digitgate_admin.cli.options import json_option, with_site, yes_option
from digitgate_admin.cli.output import print_rows, report_receipts, say
from digitgate_admin.cli.prompts import confirm
from digitgate_admin.cli.values import DESTINATION, DOOR_NAME
from digitgate_admin.commands.site.overview import door_rows

if TYPE_CHECKING:
    from digitgate_admin.site import Door, Site

name_argument = click.argument("name", type=DOOR_NAME)
ssh_option = click.option("--ssh", type=DESTINATION, help="USER@HOST, which must log in with no question asked.")
take_over_option = click.option("--take-over", is_flag=True, help="Replace another site's keys on the door.")


@click.group()
def door() -> None:
    """Add, replace, list and remove the site's doors."""


@door.command()
@name_argument
@ssh_option
@take_over_option
@with_site
def add(site: "Site", name: str, ssh: str | None, take_over: bool) -> None:
    """Give a door its keys and the roster. It gets no names, and no key that writes cards or signs.

    NAME is the one in the door's config. Its daemon must be running: on this machine, unless --ssh is given.
    """
    from digitgate_admin.site import Door

    if site.doors.get(name):
        raise DigitgateError(f"the site has a door '{name}' already: after a new SD card, use 'site door replace'")
    _equip(site, Door(name, **_address(ssh)), take_over, "door-added")


@door.command()
@name_argument
@ssh_option
@take_over_option
@with_site
def replace(site: "Site", name: str, ssh: str | None, take_over: bool) -> None:
    """Set a door up again after a dead SD card. Install it afresh first.

    If the old card was lost or stolen rather than destroyed, follow with 'site rotate --now'.
    """
    from digitgate_admin.site import Door

    old = site.doors.find(name)
    address = _address(ssh) if ssh else {"ssh": old.ssh, "socket": old.socket}
    _equip(site, Door(name, fleet=old.fleet, **address), take_over, "door-replaced")


@door.command()
@name_argument
@ssh_option
@with_site
def move(site: "Site", name: str, ssh: str | None) -> None:
    """Say where a door is reached now. That is by --ssh, or else on this machine."""
    from msgspec.structs import replace

    from digitgate_admin.site.credentials import ask_status
    from digitgate_admin.site.delivery import deliver
    from digitgate_admin.site.hearing import check_identity

    check_identity(site, name, ask_status(replace(site.doors.find(name), **_address(ssh))))
    with site.change():
        moved = site.doors.update(name, **_address(ssh))
        site.audit("door-moved", detail=f"{name}, to {moved.route}")
    report_receipts(deliver(site, [moved]))


@door.command()
@name_argument
@yes_option
@with_site
def remove(site: "Site", name: str, yes: bool) -> None:
    """Stop sending a door anything. It keeps the keys and the roster that it has."""
    if site.doors.find(name).fleet:
        raise DigitgateError(f"'{name}' is in the fleet: use 'digitgate fleet retire {name}'")
    confirm(f"Door {name} would hear of no more revocations, and still admit today's holders. Remove it?", yes)
    with site.change():
        site.doors.remove(name)
        site.audit("door-removed", detail=name)
    click.echo(
        f"Door {name} is removed. If it was stolen, run 'digitgate site rotate --now'; if not, wipe its SD card."
    )


@door.command("list")
@json_option
@with_site
def list_doors(site: "Site", as_json: bool) -> None:
    """List the doors, and what each has yet to confirm."""
    print_rows(door_rows(site), as_json, "The site has no doors yet.")


@door.command()
@name_argument
@click.option("-o", "--output", required=True, type=click.Path(dir_okay=False, path_type=Path), help="File to write.")
@with_site
def export_keys(site: "Site", name: str, output: Path) -> None:
    """Write a door's keys to a file. This is for a door on which you may not run sudo.

    There, root runs 'digitgate-credential door.keys < FILE'. Then delete the file, and run 'site door add'.
    """
    from digitgate.files import write_whole

    if output.exists():
        raise DigitgateError(f"{output} exists already: name a new file")
    keys = site.unlock().for_door(name)
    with site.change():
        site.audit("door-keys-exported", detail=name)
        write_whole(output, keys.to_bytes())
    say(f"Whoever reads {output} can read and imitate the site's cards: delete it once it is installed.")


def _address(ssh: str | None) -> dict[str, Any]:
    from digitgate_admin.control import socket_path

    return {"ssh": ssh or "", "socket": "" if ssh else str(socket_path().absolute())}


def _equip(site: "Site", new: "Door", take_over: bool, reason: str) -> None:
    from msgspec.structs import replace

    from digitgate_admin.site.credentials import ask_status, give_keys
    from digitgate_admin.site.delivery import deliver
    from digitgate_admin.site.restoring import HIGHEST_SERIAL

    try:
        found = ask_status(new)
        site.unlock()
        give_keys(site, new, take_over=take_over)
    except DigitgateError as error:
        raise DigitgateError(f"door {new.name} ({replace(new, fleet=False).route}) is not set up: {error}") from error
    with site.change():
        if found.site not in ("", site.keyring.site.hex()):
            # The door obeys no order to end a lockdown that is numbered below the other site's last.
            site.db.stamp(min(found.serial, HIGHEST_SERIAL))
        site.doors.put(new)
        site.audit(reason, detail=f"{new.name}, by {new.route}")
    click.echo(f"Door {new.name} has its keys.")
    if new.fleet:
        say(f"Now run 'digitgate fleet join {new.name}'.")
    report_receipts(deliver(site, [replace(new, fleet=False)]))
