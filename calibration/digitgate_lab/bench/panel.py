"""How quickly a running daemon answers its access panel's polls, while it scans and matches."""

import os
import select
import time
from collections.abc import Iterator
from contextlib import closing
from statistics import median

from osdp import events

from digitgate.access.reports import Outcome
from digitgate.errors import DigitgateError
from digitgate_lab.bench.figure import Figure
from digitgate_lab.practice import practice_door
from digitgate_sim.door import PATIENCE
from digitgate_sim.hands import draw_hand
from digitgate_sim.panel import Cable, control_panel
from digitgate_sim.site import PracticeSite

ENTRIES = 40


class _TimedCable(Cable):
    def __init__(self) -> None:
        super().__init__()
        self.waits: list[float] = []

    def write(self, buf: bytes) -> int:
        asked = time.monotonic()
        super().write(buf)
        select.select([self.near], [], [], 2)
        self.waits.append(1000 * (time.monotonic() - asked))
        return len(buf)


def measure() -> Iterator[Figure]:
    site, key, scan = PracticeSite(), os.urandom(16), draw_hand(1, 2, 600)
    holder = site.enrol([draw_hand(1, 0), draw_hand(1, 1)], number=1)
    assert holder.card
    with closing(_TimedCable()) as cable, practice_door(site) as door:
        (door.credentials / "panel.key").write_text(key.hex())
        door.configure({"panel": {"port": cable.port}})
        door.restart()
        door.glass.carriage, deliveries = 0.15, []
        with control_panel(cable, key) as panel:
            panel.get_event(0, PATIENCE)  # the tamper state, which opens each session
            door.until(lambda: not door.status().faults)
            cable.waits.clear()
            for _ in range(ENTRIES):
                event = door.enter(holder.card, scan)
                if event.outcome is not Outcome.FORWARDED or not isinstance(panel.get_event(0), events.CardRead):
                    raise DigitgateError(f"the panel did not get the holder's number: {event.sentence}")
                deliveries.append(1000 * (time.monotonic() - door.glass.scan_ended))
    yield Figure("OSDP poll to its answer during 600 dpi entries, median", median(cable.waits), "ms")
    yield Figure(f"OSDP poll to its answer, worst of {len(cable.waits)}", max(cable.waits), "ms", at_most=200)
    yield Figure("end of a 600 dpi scan to the number at the panel, median", median(deliveries), "ms")
