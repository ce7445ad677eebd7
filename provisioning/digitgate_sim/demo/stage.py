"""A practice site with one door, and what comes of each attempt to enter it."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from digitgate.access.reports import Outcome
from digitgate.access.roster import Mode
from digitgate.biometrics.arrays import Grey
from digitgate.card.link import Link
from digitgate.runtime.protocol import Apply
from digitgate_sim.door import DECISIONS, VirtualDoor
from digitgate_sim.site import PracticeSite

PRESENCE = 16
MEMORY = Path("/dev/shm")  # so that the practice keys and templates never reach a disk


@dataclass(frozen=True)
class Result:
    outcome: Outcome
    reason: str
    unlocked: bool  # whether the relay's pin pulsed


@contextmanager
def open_stage(site: PracticeSite, mode: Mode) -> Iterator[VirtualDoor]:
    config = {"modes": [mode], "pins": {"presence": {"pin": PRESENCE, "active_when": "closed"}}}
    with (
        tempfile.TemporaryDirectory(prefix="digitgate-", dir=MEMORY if MEMORY.is_dir() else None) as folder,
        VirtualDoor(Path(folder), "demo", site.keys, config) as door,
    ):
        door.tell(Apply(site.update()))
        yield door


def attempt(door: VirtualDoor, card: Link | None, image: Grey) -> Result:
    """With no card, the hand alone trips the presence switch."""
    pulses = door.pulses
    if card:
        event = door.enter(card, image)
    else:
        door.glass.lay(image)
        door.set_input(PRESENCE, True)
        event = door.wait_for(DECISIONS)
        door.set_input(PRESENCE, False)
    door.until(lambda: door.is_locked, "the door to relock")
    return Result(event.outcome, event.reason, door.pulses > pulses)
