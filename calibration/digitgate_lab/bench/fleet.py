"""Many doors through a real broker: how soon a revocation lands, what each door costs, and a large roster's load."""

import resource
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import median

import psutil

from digitgate.access.reports import Outcome, Report
from digitgate.access.roster import Denial
from digitgate.errors import DigitgateError
from digitgate.runtime.fleet.settings import FleetSettings
from digitgate.runtime.protocol import DoorStatus
from digitgate_admin.fleet.outbox import Outbox
from digitgate_admin.site import Person, Site
from digitgate_admin.site.denying import revoke
from digitgate_lab.bench.figure import Figure
from digitgate_lab.practice import timed_entry
from digitgate_lab.practice_fleet import PracticeFleet, deliver_to_all
from digitgate_sim.bare_door import BareDoor
from digitgate_sim.broker import LOOPBACK
from digitgate_sim.door import VirtualDoor
from digitgate_sim.hands import draw_hand
from digitgate_sim.site import PracticeSite

DOORS, PEOPLE, ROUNDS = 200, 100_000, 3
HEARTBEAT, WATCHED = 2.0, 4.0  # seconds. A quick heartbeat gives enough of them to count
EVENTS = 100  # at each door
PATIENCE = 120.0  # seconds
COSTS = ("broker CPU", "µs"), ("broker traffic, in and out,", "B"), ("collector CPU", "µs")


class _Door(BareDoor):
    """Real doors have a processor and a disk each. These take turns to save, so that saving holds up no arrival."""

    _disk = threading.Lock()
    barred_at, cpu_then, reports = 0.0, 0.0, 0

    def deny(self, denials: Sequence[Denial]) -> None:
        self.store.bar(denials)
        self.barred_at, self.cpu_then = time.monotonic(), time.process_time()
        with self._disk:
            super().deny(denials)

    def status(self) -> DoorStatus:
        self.reports += 1
        return super().status()


def measure() -> Iterator[Figure]:
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most, 65536), most))  # each door holds several files open
    with PracticeFleet() as fleet:
        # The doors are threads here. Each that waits for Python's lock wakes once an interval, which would fill a core.
        fleet.callback(sys.setswitchinterval, sys.getswitchinterval())
        sys.setswitchinterval(1)
        people = _add_people(fleet.site, 100)
        doors = [_joined(fleet, f"door-{number}") for number in range(DOORS)]
        fleet.start()
        empty = fleet.broker_process.memory_info().rss
        for door in doors:
            fleet.enter_context(door)
        deliver_to_all(fleet.site)
        yield from _revocations(fleet, doors, people[:ROUNDS])
        yield Figure("broker memory per door", (fleet.broker_process.memory_info().rss - empty) / DOORS / 1000, "kB")
        yield from _load(fleet, doors, Report(Outcome.GRANTED, "card", people[-1].id))
    yield from _large_roster()


def _joined(fleet: PracticeFleet, name: str) -> _Door:
    fleet.join(name, fleet.folder / name)
    return _Door(fleet.folder / name, name, fleet.site.unlock().for_door(name), FleetSettings(LOOPBACK, fleet.port))


def _revocations(fleet: PracticeFleet, doors: list[_Door], people: list[Person]) -> Iterator[Figure]:
    """From before the site's own commit. The doors share this machine's cores and disk with the broker and the site."""
    in_force, confirmed, cpu = [], [], []
    for person in people:
        _await_events(fleet.site, doors)
        started, used = time.monotonic(), time.process_time()
        with fleet.locked.change():
            revoke(fleet.locked, person)
        deliver_to_all(fleet.locked)
        confirmed.append(time.monotonic() - started)
        cpu.append(max(door.cpu_then for door in doors) - used)
        in_force.append(max(door.barred_at for door in doors) - started)
        assert all((standing := door.store.standing(person.id)) and standing.revoked for door in doors)
    yield Figure(f"revocation in force at all {DOORS} doors, median", median(in_force), "s", at_most=1)
    yield Figure(f"revocation in force at all {DOORS} doors, worst", max(in_force), "s", at_most=1)
    yield Figure("CPU of all those doors together until then, median", median(cpu), "s")
    yield Figure("revocation on every door's disk and confirmed, median", median(confirmed), "s")


def _load(fleet: PracticeFleet, doors: list[_Door], entry: Report) -> Iterator[Figure]:
    _await_events(fleet.site, doors)
    before = _used(fleet)
    for door in doors:
        door.report(entry)
    _await_events(fleet.site, doors)
    yield from _cost("event", DOORS, before, _used(fleet))

    for door in doors:
        door.stop()
        door.report(*[entry] * EVENTS)
        door.settings = FleetSettings(LOOPBACK, fleet.port, HEARTBEAT)
    started = time.monotonic()
    for door in doors:
        door.start()
    _await_events(fleet.site, doors)
    yield Figure(f"{DOORS} doors reconnect and hand over {EVENTS} events each", time.monotonic() - started, "s")

    before, reports = _used(fleet), sum(door.reports for door in doors)
    time.sleep(WATCHED)
    yield from _cost("heartbeat", sum(door.reports for door in doors) - reports, before, _used(fleet))
    yield Figure(f"collector memory with {DOORS} doors", fleet.collector_process.memory_info().rss / 1e6, "MB")


def _await_events(site: Site, doors: list[_Door]) -> None:
    for door in doors:
        deadline = time.monotonic() + PATIENCE
        while door.events_after(site.log.last_from(door.name), 1):
            if time.monotonic() > deadline:
                raise DigitgateError(f"the events of {door.name} were not collected")
            time.sleep(0.05)


def _used(fleet: PracticeFleet) -> tuple[float, ...]:
    """So far, in the order of `COSTS`."""

    def microseconds(process: psutil.Process) -> float:
        return int(Path(f"/proc/{process.pid}/schedstat").read_text().split()[0]) / 1000

    traffic = fleet.broker_process.io_counters()
    broker, collector = microseconds(fleet.broker_process), microseconds(fleet.collector_process)
    return broker, traffic.read_chars + traffic.write_chars, collector


def _cost(what: str, times: int, before: tuple[float, ...], after: tuple[float, ...]) -> Iterator[Figure]:
    for (name, unit), first, last in zip(COSTS, before, after, strict=True):
        yield Figure(f"{name} per {what}", (last - first) / times, unit)


def _large_roster() -> Iterator[Figure]:
    with PracticeFleet() as fleet:
        site, folder = fleet.site, fleet.folder / "front"
        holder = PracticeSite(keys=site.unlock()).enrol([draw_hand(1, 0), draw_hand(1, 1)])
        site.people.put(Person(holder.holder, "Holder"))
        fleet.join("front", folder / "credentials")
        fleet.start()
        config = {"timing": {"unlock": 0.05}, "fleet": {"broker": LOOPBACK, "port": fleet.port}}
        door = fleet.enter_context(VirtualDoor(folder, keys=site.unlock(), config=config))
        deliver_to_all(site)
        door.glass.carriage, scan = 0.15, draw_hand(1, 2, 300)
        usual = [timed_entry(door, holder, scan) - door.glass.scan_ended for _ in range(10)]
        _add_people(site, PEOPLE)
        Outbox(site).seal()
        started, during = time.monotonic(), list[float]()
        while door.status().holders <= PEOPLE or not during:
            if time.monotonic() - started > PATIENCE:
                raise DigitgateError("the door did not load the roster")
            during.append(timed_entry(door, holder, scan) - door.glass.scan_ended)
        yield Figure(f"roster of {PEOPLE:,} people, from sealed to loaded", time.monotonic() - started, "s")
        yield Figure("end of scan to relay before that, median", 1000 * median(usual), "ms")
        yield Figure(
            f"end of scan to relay meanwhile, median of {len(during)}", 1000 * median(during), "ms", at_most=20
        )
        yield Figure("end of scan to relay meanwhile, worst", 1000 * max(during), "ms", at_most=100)


def _add_people(site: Site, count: int) -> list[Person]:
    people = [Person.new(f"Holder {number}").with_holder(issue=1) for number in range(count)]
    site.people.put(*people)
    return people
