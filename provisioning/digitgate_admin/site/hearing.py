"""What the site takes from a door's own account of itself, by whatever route that came."""

import time
from collections.abc import Iterable

from msgspec.structs import replace

from digitgate.access.roster import Denial
from digitgate.audit import printable
from digitgate.errors import DigitgateError
from digitgate.runtime.protocol import DoorStatus
from digitgate_admin.site.doors import Door
from digitgate_admin.site.site import Site

HIGHEST_NUMBER = 2**31  # of an issue or a term that the site never gave out, whatever a door claims


def check_name(name: str, status: DoorStatus) -> None:
    if status.name != name:
        raise DigitgateError(
            f"the door at that address is named '{printable(status.name)}' in its config, not '{name}'"
        )


def check_identity(site: Site, name: str, status: DoorStatus) -> None:
    check_name(name, status)
    if not status.site:
        raise DigitgateError(f"it has no keys: run 'digitgate site door replace {name}'")
    if status.site != site.keyring.site.hex():
        raise DigitgateError("it has another site's keys: see 'digitgate site door replace --help'")


def recover_rotations(site: Site, status: DoorStatus) -> None:
    """A restore may have lost rotations. Only a door's first word since then counts, so a stolen one gets no say."""
    if site.floor and status.key_versions and status.site == site.keyring.site.hex():
        with site.change():
            raise_keys(site, max(status.key_versions), min(status.key_versions))


def raise_keys(site: Site, newest: int, oldest: int) -> None:
    """A rotation that the site had lost may have been made to shut out one of the doors on its list."""
    keyring = site.keyring.raised(newest, oldest)
    if keyring.newest > site.keyring.newest:
        site.doors.require_key(keyring.newest)
    site.db.put("keyring", keyring)


def hear(site: Site, name: str, status: DoorStatus, denials: Iterable[Denial] = ()) -> Door:
    """Record what the door holds, and learn any denial that only it knew. Returns the door as recorded."""
    check_identity(site, name, status)
    with site.change():
        known = site.doors.find(name)
        if known.is_doubted(status.key_versions):
            return site.doors.update(name, key_versions=known.key_versions or status.key_versions, heard=time.time())
        ahead = status.serial > site.serial or site.floor < known.ahead <= status.serial
        for denial in site.people.deny(_bounded(site, denial) for denial in denials):
            site.audit("denial-learned", denial.holder, f"from door {name}")
        if not known.key_versions:
            recover_rotations(site, status)
        serial = status.serial if status.serial >= site.floor and not ahead else 0
        denied = max(serial, known.denied) if serial >= known.serial else serial
        confirmed = {"serial": serial, "denied": denied, "ahead": status.serial if ahead else 0}
        held = {"key_versions": status.key_versions, "lockdown": status.lockdown}
        return site.doors.update(name, heard=time.time(), **held, **confirmed)


def _bounded(site: Site, denial: Denial) -> Denial:
    """So that there is always a higher number to give out."""
    issue = term = HIGHEST_NUMBER
    if max(denial.issue, denial.term) > HIGHEST_NUMBER and (person := site.people.get(denial.holder)):
        issue, term = max(issue, person.holder.issue), max(term, person.holder.term)
    return replace(denial, issue=min(denial.issue, issue), term=min(denial.term, term))
