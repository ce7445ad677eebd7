"""What the site takes from a door's own account of itself, by whatever route that came."""

import time
from collections.abc import Iterable

from digitgate.access.roster import Denial
from digitgate.audit import printable
from digitgate.errors import DigitgateError
from digitgate.runtime.protocol import DoorStatus
from digitgate_admin.site.doors import Door
from digitgate_admin.site.site import Site


def check_identity(site: Site, name: str, status: DoorStatus) -> None:
    if status.name != name:
        raise DigitgateError(f"the door that answered is '{printable(status.name)}': see 'digitgate site door move'")
    if not status.site:
        raise DigitgateError(f"it has no keys: run 'digitgate site door replace {name}'")
    if status.site != site.keyring.site.hex():
        raise DigitgateError(f"it has another site's keys: 'digitgate site door replace {name}' takes it over")


def hear(site: Site, name: str, status: DoorStatus, denials: Iterable[Denial] = ()) -> Door:
    """Record what the door holds, and learn any denial that only it knew. Returns the door as recorded."""
    check_identity(site, name, status)
    with site.change():
        known = site.doors.find(name)
        ahead = status.serial > site.serial or site.floor < known.ahead <= status.serial
        for denial in site.people.deny(denials):
            site.audit("denial-learned", denial.holder, f"from door {name}")
        if status.serial < site.floor and status.key_versions:
            site.db.put("keyring", site.keyring.raised(max(status.key_versions), min(status.key_versions)))
        serial = status.serial if status.serial >= site.floor and not ahead else 0
        denied = max(serial, known.denied) if serial >= known.serial else serial
        confirmed = {"serial": serial, "denied": denied, "ahead": status.serial if ahead else 0}
        return site.doors.update(name, key_versions=status.key_versions, heard=time.time(), **confirmed)
