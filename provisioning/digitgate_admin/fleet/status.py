"""Each door's health, versions and lag."""

import time
from datetime import UTC, datetime

from msgspec import Struct

from digitgate_admin.fleet.delivery import SLOW, await_doors
from digitgate_admin.fleet.membership import working_folder
from digitgate_admin.fleet.plan import Plan
from digitgate_admin.fleet.serving import NO_COLLECTOR, is_idle
from digitgate_admin.fleet.sightings import Sighting, Sightings
from digitgate_admin.site import Site


class DoorHealth(Struct, frozen=True):
    door: str
    problems: tuple[str, ...]  # none where all is well
    revocations_pending: int  # people whose revocation, suspension or erasure it has not confirmed
    in_contact: bool = False
    heard: datetime | None = None
    version: str = ""  # of digitgate
    key_versions: tuple[int, ...] = ()
    model: str = ""
    roster: int | None = None  # its serial
    lag: int | None = None  # changes that it has not had as a signed update; None where it needs the whole roster
    lockdown: bool = False
    events_waiting: bool = False


class FleetStatus(Struct, frozen=True):
    roster: int
    problems: tuple[str, ...]  # the site's own
    doors: list[DoorHealth]


def fleet_status(site: Site) -> FleetStatus:
    asked, idle = time.time(), is_idle(site)
    if idle:
        doors = [door for door in site.doors.all() if door.fleet]
        await_doors(site, doors, lambda _, seen: "" if seen.heard >= asked else SLOW)
    plan, sightings = Plan(site), Sightings.read(working_folder(site))
    health = [door_health(site, plan, name, sightings.of(plan.fleet, name)) for name in sorted(plan.fleet.members)]
    return FleetStatus(plan.serial, tuple(filter(None, [NO_COLLECTOR * idle, sightings.trouble])), health)


def door_health(site: Site, plan: Plan, name: str, seen: Sighting | None) -> DoorHealth:
    denied = plan.denied(seen.report) if seen else 0
    pending = len(site.people.denials(denied)) if denied < plan.last_denial else 0
    if seen is None:
        return DoorHealth(name, ("has not reported yet",), pending)
    if (door := plan.doors.get(name)) and door.is_doubted(seen.report.status.key_versions):
        return DoorHealth(name, (door.doubt,), pending)
    report, status, in_contact = seen.report, seen.report.status, seen.was_recent_at(time.time())
    place, waiting = plan.place(report), plan.update_for(report)
    is_behind = place < plan.sealed and not plan.is_ahead(report)
    checks = {
        "out of contact": not in_contact,
        "revocations pending": pending,
        "lockdown pending": denied < plan.lockdown,
        "has a roster from a newer copy of the site": plan.is_ahead(report),
        "lacks the current keys: run 'digitgate site push'": status.key_versions != plan.key_versions,
        "update pending": is_behind and waiting,
        "needs an update that is not kept: run 'digitgate site push'": is_behind and not waiting,
    }
    problems = (
        *(problem for problem, failed in checks.items() if failed),
        *(f"alarm: {alarm}" for alarm in status.alarms),
        *(f"{part}: {text}" for part, text in (status.faults | status.warnings).items()),
        *(f"refused: {why}" for why in dict.fromkeys(report.refused.values()) if is_behind or pending),
    )
    return DoorHealth(
        name,
        problems,
        pending,
        in_contact,
        site.rules.local(datetime.fromtimestamp(seen.heard, UTC)),
        status.version,
        status.key_versions,
        status.model,
        status.serial,
        plan.serial - place if place else None,
        status.lockdown,
        seen.backlog,
    )
