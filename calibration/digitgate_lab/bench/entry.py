"""How long a holder waits at a running daemon, and how much memory that takes."""

import time
from collections.abc import Iterator
from statistics import median

from digitgate.access.settings import Timing
from digitgate_lab.bench.figure import Figure
from digitgate_lab.practice import megabytes, practice_door, timed_entry
from digitgate_sim.hands import draw_hand
from digitgate_sim.reader import EXCHANGE
from digitgate_sim.scanner import CARRIAGE
from digitgate_sim.site import PracticeSite

ENTRIES = 15


def measure() -> Iterator[Figure]:
    site = PracticeSite()
    holder = site.enrol([draw_hand(1, 0), draw_hand(1, 1)])
    with practice_door(site, {"timing": {"unlock": 0.05}}) as door:
        door.glass.carriage = 0.15  # as at a real door, the card has been read by the time that the scan ends
        for dpi, goal in ((150, 20), (300, 20), (600, 100)):
            scans = [draw_hand(1, placement, dpi) for placement in range(2, 7)]
            waits = [timed_entry(door, holder, scans[n % len(scans)]) - door.glass.scan_ended for n in range(ENTRIES)]
            yield Figure(f"end of a {dpi} dpi scan to the relay, median", 1000 * median(waits), "ms", at_most=goal)
            yield Figure(f"end of a {dpi} dpi scan to the relay, worst", 1000 * max(waits), "ms", at_most=100)
        yield Figure("daemon and children (PSS)", megabytes(door), "MB", at_most=200)

    settle = Timing().settle
    with practice_door(site, {"timing": {"settle": settle}}) as door:
        door.glass.carriage, door.pad.exchange = CARRIAGE, EXCHANGE
        scan, waits = draw_hand(1, 2, 300), []
        for _ in range(3):
            touched = time.monotonic()
            waits.append(timed_entry(door, holder, scan) - touched)
        excess = 100 * (median(waits) / (settle + CARRIAGE) - 1)
        yield Figure(
            f"touch to relay, beyond {settle:g} s of settling and a {CARRIAGE:g} s scan", excess, "%", at_most=5
        )
