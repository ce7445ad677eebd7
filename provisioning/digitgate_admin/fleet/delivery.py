"""Getting a change to the fleet's doors, and waiting for each to confirm it."""

import time
from collections.abc import Callable, Sequence
from datetime import datetime

from digitgate.audit import printable
from digitgate.runtime.fleet.messages import name_of_denials
from digitgate_admin.fleet.membership import fleet_of, working_folder
from digitgate_admin.fleet.outbox import Outbox
from digitgate_admin.fleet.plan import Plan
from digitgate_admin.fleet.serving import NO_COLLECTOR, Attendant, is_idle
from digitgate_admin.fleet.sightings import Sighting, Sightings
from digitgate_admin.site import Door, Site
from digitgate_admin.site.delivery import Receipt

FOR_THE_SILENT, FOR_THE_BUSY = 5.0, 30.0  # seconds
SLOWEST = 500_000  # bytes of update that a door takes in a second
LOOK = 0.05
SLOW = "it has not answered in time"

# What a door still lacks, in words; empty once it has confirmed. Any other text than SLOW is final.
Check = Callable[[Plan, Sighting], str]


def deliver(site: Site, doors: Sequence[Door], whole: bool = False) -> list[Receipt]:
    """With the site unlocked, doors confirm the roster; otherwise, the denials and any lockdown."""
    outbox, serial, denied = Outbox(site), site.serial if site.is_unlocked else 0, Plan(site).last_denial
    if site.is_unlocked:
        outbox.seal([door.name for door in doors if whole])
    else:
        outbox.tidy(wait=True)

    sealed_for: set[int] = set()

    def lacking(plan: Plan, seen: Sighting) -> str:
        report = seen.report
        waiting = plan.update_for(report)
        is_forced = whole and waiting is not None and report.status.name in waiting.forced_on
        if plan.denied(report) < denied:
            refusal = report.refused.get(name_of_denials(plan.denials_for(report)[1]))
            return f"it answered: {refusal}" if refusal else SLOW
        if (door := plan.doors.get(report.status.name)) and door.is_doubted(report.status.key_versions):
            return door.doubt
        if not serial:
            return _listed(plan, seen)
        if plan.is_ahead(report):
            return "its roster came from a newer copy of the site: see 'digitgate site push --help'"
        if door and door.key_versions != report.status.key_versions:
            return SLOW  # it was given keys over SSH after this report, and is restarting
        if plan.key_versions != report.status.key_versions:
            return "it lacks the site's current keys: run 'digitgate site push'"
        if plan.place(report) >= serial and not is_forced:
            return _listed(plan, seen)
        if waiting is None and plan.place(report) not in sealed_for:  # it stands elsewhere than was known
            sealed_for.add(plan.place(report))
            outbox.seal()
        return f"it answered: {report.refused[waiting.name]}" if waiting and waiting.name in report.refused else SLOW

    return await_doors(site, doors, lacking)


def survey(site: Site, doors: Sequence[Door]) -> list[Receipt]:
    """For a restore: learn what each door holds and denies, and send it nothing."""
    return await_doors(site, doors, _listed, listen_only=True)


def collected(site: Site, doors: Sequence[Door]) -> list[Receipt]:
    """Why the site's log may lack a door's latest events. It waits for none."""
    fleet, sightings, idle = fleet_of(site), Sightings.read(working_folder(site)), is_idle(site)

    def gap(name: str) -> str:
        seen = sightings.of(fleet, name)
        if idle or not (seen and seen.was_recent_at(time.time())):
            return NO_COLLECTOR if idle else "it is out of contact"
        return "they are still being collected" if seen.backlog else ""

    return [Receipt(door.name, door.doubt if door.is_doubted() else gap(door.name)) for door in doors]


def await_doors(site: Site, doors: Sequence[Door], check: Check, *, listen_only: bool = False) -> list[Receipt]:
    started, folder = time.monotonic(), working_folder(site)
    lacks = dict.fromkeys((door.name for door in doors), SLOW)
    with Attendant(site, listen_only) as attendant:
        while True:
            plan, sightings, waited = Plan(site), Sightings.read(folder), time.monotonic() - started
            patience = FOR_THE_BUSY + max((kept.size for kept in plan.kept), default=0) / SLOWEST
            hopeful = False
            for name in [name for name, lack in lacks.items() if lack == SLOW]:
                if seen := sightings.of(plan.fleet, name):
                    lacks[name] = check(plan, seen)
                elif name not in plan.fleet.members:
                    lacks[name] = f"run 'digitgate fleet join {name}'"
                is_busy = seen is not None and not sightings.trouble and seen.was_recent_at(time.time() - waited)
                hopeful |= lacks[name] == SLOW and waited < (patience if is_busy else FOR_THE_SILENT)
            if not hopeful:
                break
            attendant.wait(LOOK)
    return [
        Receipt(name, printable(_silence(name, plan, sightings) if lack == SLOW else lack))
        for name, lack in lacks.items()
    ]


def _listed(plan: Plan, seen: Sighting) -> str:
    return "" if seen.listed == plan.floor else SLOW


def _silence(name: str, plan: Plan, sightings: Sightings) -> str:
    seen = sightings.of(plan.fleet, name)
    if sightings.trouble:
        return sightings.trouble
    if seen is None:
        return "it has not reported yet: check the [fleet] section of its config, and 'digitgate door status' there"
    last = datetime.fromtimestamp(seen.heard).astimezone()
    return f"{SLOW} (last heard {last:%Y-%m-%d %H:%M:%S %Z}); the collector sends it the change when it does"
