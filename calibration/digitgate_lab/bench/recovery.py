"""From the cause of a fault going away to the door being whole again, with default settings and a 3 s scan."""

import time
from collections.abc import Callable, Iterator
from functools import partial

from digitgate.access.reports import Outcome
from digitgate_lab.bench.figure import Figure
from digitgate_lab.practice import practice_door, processes, timed_entry
from digitgate_sim.door import VirtualDoor
from digitgate_sim.faults import Fault
from digitgate_sim.hands import draw_hand
from digitgate_sim.scanner import CARRIAGE
from digitgate_sim.site import PracticeSite

GOAL = 10  # seconds


def measure() -> Iterator[Figure]:
    site = PracticeSite()
    holder, scan = site.enrol([draw_hand(1, 0)]), draw_hand(1, 1)
    assert holder.card
    with practice_door(site) as door:

        def back(name: str, part: str, mend: Callable[[], object]) -> Figure:
            door.glass.carriage, began = CARRIAGE, time.monotonic()
            mend()
            door.wait_for(Outcome.RECOVERED, part)
            figure = Figure(f"back after {name}", time.monotonic() - began, "s", at_most=GOAL)
            door.glass.carriage = 0
            timed_entry(door, holder, scan)
            return figure

        for fault, name in ((Fault.VANISH, "an unplugged scanner"), (Fault.JAM, "a jam")):
            door.glass.fail(fault)
            door.enter(holder.card, scan)
            yield back(name, "scanner", door.glass.mend)

        door.glass.carriage, scans = CARRIAGE, door.glass.scans_started
        door.pad.present(holder.card)
        door.until(lambda: door.glass.scans_started > scans)
        yield back("a scanner's driver that hangs for good", "scanner", partial(_freeze, door, door.glass.command))

        door.pad.fail(Fault.VANISH)
        door.wait_for(Outcome.FAULT, "reader")
        yield back("an unplugged reader", "reader", door.pad.mend)
        yield back("a reader's driver that hangs for good", "reader", partial(_freeze, door, door.pad.command))

        store = door.state / "store.db"
        good = store.read_bytes()
        store.write_bytes(good[::-1])
        door.wait_for(Outcome.FAULT, "store")
        yield back("a corrupt store is restored", "store", partial(store.write_bytes, good))


def _freeze(door: VirtualDoor, driver: list[str]) -> None:
    """The worst kind of hang: its cause has gone at once, but the call never returns."""
    next(process for process in processes(door) if process.cmdline() == driver).suspend()
