"""What the site takes from a door's own account of itself, by whatever route that came."""

import time
from collections.abc import Iterable

from digitgate.access.roster import Denial
from digitgate.audit import printable
from digitgate.errors import DigitgateError
from digitgate.runtime.protocol import DoorStatus
from digitgate_admin.site.doors import Door
from digitgate_admin.site.site import Site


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
            site.db.put("keyring", site.keyring.raised(max(status.key_versions), min(status.key_versions)))


def hear(site: Site, name: str, status: DoorStatus, denials: Iterable[Denial] = ()) -> Door:
    """Record what the door holds, and learn any denial that only it knew. Returns the door as recorded."""
    check_identity(site, name, status)
    with site.change():
        known = site.doors.find(name)
        ahead = status.serial > site.serial or site.floor < known.ahead <= status.serial
        for denial in site.people.deny(denials):
            site.audit("denial-learned", denial.holder, f"from door {name}")
        if not known.key_versions:
            recover_rotations(site, status)
        serial = status.serial if status.serial >= site.floor and not ahead else 0
        denied = max(serial, known.denied) if serial >= known.serial else serial
        confirmed = {"serial": serial, "denied": denied, "ahead": status.serial if ahead else 0}
        return site.doors.update(name, key_versions=status.key_versions, heard=time.time(), **confirmed)
