"""What the running daemon says of itself, and whether that agrees with the config and the site."""

from collections.abc import Iterator
from importlib.metadata import version

from digitgate.access.reports import Alarm
from digitgate.access.roster import Mode
from digitgate.config import Config
from digitgate.runtime.protocol import DoorStatus
from digitgate_admin.checks.findings import Finding, failed, ok, warning
from digitgate_admin.checks.fixes import fix_for
from digitgate_admin.site import Site

RESTART = "sudo systemctl restart digitgated"
ALARM_FIXES = {
    Alarm.HELD: "close the door; if it is closed, run 'digitgate door test door-contact'",
    Alarm.TAMPER: "close the enclosure; if it is closed, run 'digitgate door test tamper'",
    Alarm.OUT_OF_CONTACT: fix_for("fleet", ""),
}


def check_daemon(status: DoorStatus, config: Config | None) -> Iterator[Finding]:
    if status.version != version("digitgate"):
        yield warning("daemon", f"it runs version {status.version}, and {version('digitgate')} is installed", RESTART)
    elif config and config.name != status.name:
        yield warning("daemon", f"it runs as {status.name}, and the config says {config.name}", RESTART)
    else:
        yield ok("daemon", f"{status.name} is running, and {'locked' if status.locked else 'unlocked'}")
    yield ok("pins", "the daemon holds every configured pin; 'digitgate door test' tries the wiring")
    if status.lockdown:
        yield warning("lockdown", "it is on, so nobody gets in", "digitgate door lockdown off")
    if "fire" in status.inputs:
        fix = "if there is no fire alarm, check its wire and pins.fire.active_when"
        yield failed("fire", "the input is active, and holds the door unlocked", fix)
    for alarm in status.alarms:
        yield warning("alarm", alarm, ALARM_FIXES.get(alarm, "see 'digitgate log', then run 'digitgate door clear'"))


def check_troubles(status: DoorStatus, apart_from: set[str]) -> Iterator[Finding]:
    for judge, troubles in ((failed, status.faults), (warning, status.warnings)):
        for part, cause in troubles.items():
            if part not in apart_from:
                yield judge(part, cause, fix_for(part, cause))


def check_keys(status: DoorStatus, site: Site | None) -> Iterator[Finding]:
    """Keys or a roster that are missing altogether are among the daemon's own faults."""
    if not status.site:
        return
    if site and site.keyring.site.hex() != status.site:
        yield failed("keys", f"they are of another site than the one in {site.folder}", fix_for("keys", ""))
        return
    if site and site.keyring.versions != status.key_versions:
        yield failed("keys", "the site has rotated its keys, and this door has the old ones", "digitgate site push")
    else:
        yield ok("keys", f"version {status.key_versions[0]}, of site {status.site}")
    if site and 0 < status.serial < site.serial:
        found = f"this door has version {status.serial}, and the site has {site.serial}"
        door = site.doors.get(status.name)
        if door and door.denied >= site.serial:  # revoking needs no passphrase, and so makes no signed roster
            yield warning("roster", f"{found}; it does know of every revocation", "digitgate site push")
        else:
            yield failed("roster", found, "digitgate site push")
    elif status.serial:
        yield ok("roster", f"version {status.serial}, with {status.holders:,} on it")


def check_modes(config: Config) -> Iterator[Finding]:
    if Mode.FINGERS in config.modes:
        found = "fingers alone open this door, and nobody has measured whether a printed hand would"
        yield warning("modes", found, "take 'fingers' out of modes in the config, unless the door guards little")
