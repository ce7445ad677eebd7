"""A door that knows 100,000 people by their fingers alone: its memory, and how soon after a start it serves them."""

import time
from collections.abc import Iterator

from digitgate.access.reports import Outcome
from digitgate.access.roster import Mode
from digitgate.biometrics.arrays import Grey
from digitgate_lab.bench.figure import Figure
from digitgate_lab.practice import megabytes, practice_door
from digitgate_sim.door import DECISIONS, VirtualDoor
from digitgate_sim.hands import draw_hand
from digitgate_sim.site import PracticeSite

PEOPLE = 100_000
HANDS = 20  # the crowd shares these; the door keeps a copy for each person, so they weigh what different ones would
PRESENCE = 16
CONFIG = {"modes": ["card", "fingers"], "pins": {"presence": {"pin": PRESENCE, "active_when": "closed"}}}


def measure() -> Iterator[Figure]:
    site = PracticeSite()
    templates = [site.model.enrol([site.model.encode(draw_hand(2 + person, 0))]) for person in range(HANDS)]
    for number in range(PEOPLE - 1):
        site.add((templates[number % HANDS],), Mode.FINGERS)
    site.enrol([draw_hand(1, 0), draw_hand(1, 1)], Mode.FINGERS)
    scan = draw_hand(1, 2)
    with practice_door(site, CONFIG) as door:
        _get_in(door, scan)
        yield Figure(f"daemon and children (PSS), sent {PEOPLE:,} people", megabytes(door), "MB", at_most=500)
        door.stop()
        began = time.monotonic()
        door.start()
        yield Figure("start to ready for cards and the exit", time.monotonic() - began, "s", at_most=2)
        _get_in(door, scan)
        yield Figure("start to the first entry by fingers alone", time.monotonic() - began, "s")
        yield Figure("daemon and children (PSS) after that start", megabytes(door), "MB", at_most=500)


def _get_in(door: VirtualDoor, scan: Grey) -> None:
    def attempt() -> bool:
        door.set_input(PRESENCE, True)
        outcome = door.wait_for(DECISIONS).outcome
        door.set_input(PRESENCE, False)
        return outcome is Outcome.GRANTED

    door.glass.lay(scan)
    door.until(attempt, "the holder to get in", pause=0.2)
