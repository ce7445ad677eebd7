"""Many doors through a real broker: how soon a revocation lands, what each door costs, and a large roster's load."""

import resource
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median

import psutil

from digitgate.access.reports import Outcome, Report
from digitgate.runtime.fleet.settings import FleetSettings
from digitgate_admin.fleet.outbox import Outbox
from digitgate_admin.site import Person, Site
from digitgate_admin.site.denying import revoke
from digitgate_lab.bench.figure import Figure
from digitgate_lab.practice import timed_entry
from digitgate_lab.practice_fleet import PracticeFleet, deliver_to_all, until
from digitgate_sim.bare_door import BareDoor
from digitgate_sim.broker import LOOPBACK
from digitgate_sim.door import VirtualDoor
from digitgate_sim.hands import draw_hand
from digitgate_sim.site import PracticeSite

DOORS, PEOPLE, ROUNDS = 200, 100_000, 5
HEARTBEAT, WATCHED = 1.0, 5.0  # seconds. A quick heartbeat gives enough of them to count
EVENTS = 100  # at each door


def measure() -> Iterator[Figure]:
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most, 65536), most))  # each door holds several files open
    yield from _many_doors()
    yield from _large_roster()


def _many_doors() -> Iterator[Figure]:
    with PracticeFleet() as fleet:
        site, people = fleet.site, _add_people(fleet.site, 100)
        names = [f"door-{number}" for number in range(DOORS)]
        for name in names:
            fleet.join(name, fleet.folder / name)
        fleet.start()
        broker, collector = psutil.Process(fleet.broker.process.pid), psutil.Process(fleet.collector.pid)
        empty = broker.memory_info().rss
        settings = FleetSettings(LOOPBACK, fleet.port)
        doors = [BareDoor(fleet.folder / name, name, site.unlock().for_door(name), settings) for name in names]
        for door in doors:
            fleet.enter_context(door)
        deliver_to_all(site)

        def collected() -> bool:
            return all(not door.events_after(site.log.last_from(door.name), 1) for door in doors)

        landed, confirmed = [], []
        for person in people[:ROUNDS]:
            until(collected)
            started = time.monotonic()
            with fleet.locked.change():
                revoke(fleet.locked, person)
            deliver_to_all(fleet.locked)
            confirmed.append(time.monotonic() - started)
            landed.append(max(door.changed_at for door in doors) - started)
            assert all((standing := door.store.standing(person.id)) and standing.revoked for door in doors)
        yield Figure(f"revocation on disk at all {DOORS} doors, median", median(landed), "s", at_most=1)
        yield Figure(f"revocation on disk at all {DOORS} doors, worst", max(landed), "s", at_most=1)
        yield Figure("revocation confirmed by all of them, median", median(confirmed), "s")
        yield Figure("broker memory per door", (broker.memory_info().rss - empty) / DOORS / 1000, "kB")

        def cost(what: str, count: Callable[[], float]) -> Iterator[Figure]:
            until(collected)
            before = _used(broker), _used(collector)
            times = count()
            yield Figure(f"broker CPU per {what}", (_used(broker)[0] - before[0][0]) / times / 1000, "µs")
            yield Figure(f"broker traffic per {what}, in and out", (_used(broker)[1] - before[0][1]) / times, "B")
            yield Figure(f"collector CPU per {what}", (_used(collector)[0] - before[1][0]) / times / 1000, "µs")

        def entries() -> float:
            for door in doors:
                door.report(Report(Outcome.GRANTED, "card", people[-1].id))
            until(collected)
            return DOORS

        yield from cost("event", entries)
        for door in doors:
            door.stop()
            door.report(*[Report(Outcome.GRANTED, "card", people[-1].id)] * EVENTS)
            door.settings = FleetSettings(LOOPBACK, fleet.port, HEARTBEAT)
        started = time.monotonic()
        for door in doors:
            door.start()
        until(collected)
        yield Figure(f"{DOORS} doors reconnect and hand over {EVENTS} events each", time.monotonic() - started, "s")
        yield from cost("heartbeat", lambda: time.sleep(WATCHED) or DOORS * WATCHED / HEARTBEAT)
        yield Figure(f"collector memory with {DOORS} doors", collector.memory_info().rss / 1e6, "MB")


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
        started, during = time.monotonic(), []
        while door.status().holders <= PEOPLE or not during:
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


def _used(process: psutil.Process) -> tuple[int, int]:
    """Nanoseconds on a CPU, and bytes read and written."""
    traffic = process.io_counters()
    return int(Path(f"/proc/{process.pid}/schedstat").read_text().split()[0]), traffic.read_chars + traffic.write_chars
