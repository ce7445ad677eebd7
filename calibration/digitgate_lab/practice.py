"""A door for the benchmarks to measure, and what its processes use."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import psutil

from digitgate.access.reports import Outcome
from digitgate.biometrics.arrays import Grey
from digitgate.errors import DigitgateError
from digitgate.runtime.protocol import Apply
from digitgate_sim.door import Table, VirtualDoor
from digitgate_sim.site import Member, PracticeSite


@contextmanager
def practice_door(site: PracticeSite, config: Table | None = None) -> Iterator[VirtualDoor]:
    with tempfile.TemporaryDirectory() as folder, VirtualDoor(Path(folder), keys=site.keys, config=config) as door:
        door.tell(Apply(site.update()))
        yield door


def processes(door: VirtualDoor) -> list[psutil.Process]:
    daemon = psutil.Process(door.process.pid)
    return [daemon, *daemon.children(recursive=True)]


def megabytes(door: VirtualDoor) -> float:
    """Proportional set size of the daemon and its children."""
    return float(sum(process.memory_full_info().pss for process in processes(door))) / 1e6


def timed_entry(door: VirtualDoor, holder: Member, scan: Grey) -> float:
    """When the relay closed."""
    assert holder.card
    event = door.enter(holder.card, scan)
    if event.outcome is not Outcome.GRANTED:
        raise DigitgateError(f"the holder did not get in: {event.sentence}")
    door.until(lambda: door.is_locked)
    return max(moment for moment, released in door.releases if released)
