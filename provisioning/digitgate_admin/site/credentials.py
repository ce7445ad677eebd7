"""Putting a secret on a door, through the one command that its admins may run there as root."""

import subprocess

from digitgate.errors import DigitgateError
from digitgate.runtime.protocol import DoorStatus, Status
from digitgate_admin.site.delivery import GREETING, Receipt, deliver, visit_each
from digitgate_admin.site.doors import Door
from digitgate_admin.site.hearing import check_identity, check_name, hear, recover_rotations
from digitgate_admin.site.reach import complaint, reach, ssh_command
from digitgate_admin.site.site import Site

INSTALLER = ("sudo", "-n", "/usr/local/sbin/digitgate-credential")
RESTART = 180  # seconds for the daemon to come back


def install(door: Door, name: str, content: bytes) -> None:
    """The door restarts, and is ready again when this returns."""
    if not (door.ssh or door.socket):
        raise DigitgateError(f"it has no SSH address to send {name} to: give one with 'digitgate site door move'")
    command = ssh_command(door.ssh, *INSTALLER, name) if door.ssh else [*INSTALLER, name]
    try:
        done = subprocess.run(command, input=content, capture_output=True, timeout=RESTART, check=False)
    except subprocess.TimeoutExpired as error:
        raise DigitgateError(f"installing {name} did not finish within {RESTART} s") from error
    except OSError as error:
        raise DigitgateError(f"cannot run {command[0]} to install {name}: {error.strerror}") from error
    if done.returncode:
        raise DigitgateError(f"{name} was not installed: {complaint(door, done.returncode, done.stderr)}")


def ask_status(door: Door) -> DoorStatus:
    with reach(door) as connection:
        status = connection.ask(Status(), DoorStatus, GREETING)
    check_name(door.name, status)
    return status


def give_keys(site: Site, door: Door, *, take_over: bool = False) -> DoorStatus:
    """Install the door's share of the site's keys, unless it has just those. Never older ones than it has."""
    status = ask_status(door)
    if not door.key_versions:
        recover_rotations(site, status)
    keys, versions = site.unlock(), site.keyring.versions
    if status.site == keys.site.hex():
        if status.key_versions == versions:
            return status
        if max(status.key_versions) > keys.newest or min(status.key_versions) > keys.oldest:
            raise DigitgateError("its keys came from a newer copy of the site: see 'digitgate site push --help'")
    elif status.site and not take_over:
        raise DigitgateError("it has another site's keys: pass --take-over if that site is to lose it")
    install(door, "door.keys", keys.for_door(door.name).to_bytes())
    status = ask_status(door)
    if (status.site, status.key_versions) != (keys.site.hex(), versions):
        raise DigitgateError("door.keys was installed, but the daemon runs without it: check its [paths] credentials")
    return status


def push_with_keys(site: Site, doors: list[Door], *, whole: bool = False) -> list[Receipt]:
    """Deliver, and give the current keys to any door that lacks them."""
    receipts = {receipt.door: receipt for receipt in deliver(site, doors, whole=whole)}
    # A door that answered with no keys at all may be anyone's: only `site door replace` trusts it.
    versions = site.keyring.versions
    trusted = [door for door in site.doors.all() if door.name in receipts and not door.is_doubted()]
    stale = [door for door in trusted if door.key_versions not in ((), versions)]

    def renew(door: Door) -> None:
        check_identity(site, door.name, ask_status(door))
        hear(site, door.name, give_keys(site, door))

    renewals = visit_each(stale, renew)
    renewed = [site.doors.find(receipt.door) for receipt in renewals if not receipt.problem]
    receipts |= {receipt.door: receipt for receipt in (*renewals, *deliver(site, renewed, whole=whole))}
    return list(receipts.values())
