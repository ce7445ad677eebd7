"""A door left alone: starting, idling, relocking beside a hung scanner, and a long run with random faults."""

import random
import time
from collections import Counter
from collections.abc import Iterator
from statistics import median

from digitgate.access.roster import Mode
from digitgate.errors import DigitgateError
from digitgate.runtime.protocol import Clear, Unlock
from digitgate_lab.bench.figure import Figure
from digitgate_lab.practice import practice_door, processes
from digitgate_sim.door import VirtualDoor
from digitgate_sim.faults import Fault
from digitgate_sim.hands import draw_hand, empty_glass
from digitgate_sim.site import Member, PracticeSite

ENTRIES, WARM_UP = 10_000, 500
IDLE = 10  # seconds
RELEASE = 0.3


def measure() -> Iterator[Figure]:
    site = PracticeSite()
    members = [site.enrol([draw_hand(1, 0)], mode) for mode in (Mode.CARD, Mode.BADGE, Mode.CARD_ONLY)]
    with practice_door(site) as door:
        yield Figure("start to ready", median(_start(door) for _ in range(3)), "s", at_most=2)
        yield Figure("idle CPU, of one core", _idle(door), "%", at_most=1)
        yield Figure(
            "relock after its deadline while the scanner hangs, worst", _relock(door, members[0]), "ms", at_most=20
        )
    with practice_door(site, {"scanner": {"timeout": 0.5}, "reader": {"timeout": 1}}) as door:
        choose = random.Random(0)
        _entries(door, members, choose, WARM_UP)
        memory, files = _private_megabytes(door), _open_files(door)
        _entries(door, members, choose, ENTRIES)
        gained = _private_megabytes(door) - memory
        yield Figure(f"memory gained over {ENTRIES:,} entries with faults", gained, "MB", at_most=5)
        yield Figure("open files gained over them", _open_files(door) - files, "", at_most=0)


def _start(door: VirtualDoor) -> float:
    door.stop()
    began = time.monotonic()
    door.start()
    return time.monotonic() - began


def _idle(door: VirtualDoor) -> float:
    def used() -> float:
        return sum(sum(process.cpu_times()[:2]) for process in processes(door))

    before = used()
    time.sleep(IDLE)
    return 100 * (used() - before) / IDLE


def _relock(door: VirtualDoor, member: Member) -> float:
    assert member.card
    door.glass.fail(Fault.HANG)
    door.pad.present(member.card)
    late = []
    for _ in range(20):
        door.tell(Unlock(RELEASE))
        door.until(lambda: door.is_locked)
        (released, _), (locked, _) = door.releases[-2:]
        late.append(1000 * (locked - released - RELEASE))
    door.glass.mend()
    return max(late)


def _entries(door: VirtualDoor, members: list[Member], choose: random.Random, count: int) -> None:
    scans = [*(draw_hand(1, placement) for placement in range(1, 7)), draw_hand(2, 0), empty_glass()]
    outcomes = Counter[str]()
    for _ in range(count):
        card, luck = choose.choice(members).card, choose.random()
        assert card
        if luck < 0.01:
            door.glass.fail(choose.choice(list(Fault)))
        elif luck < 0.02:
            card.tear_after(choose.randrange(2))
        elif luck < 0.021:
            door.pad.fail(choose.choice([Fault.HANG, Fault.VANISH]))
            door.until(lambda: "reader" in door.status().faults)
            door.pad.mend()
            door.until(lambda: "reader" not in door.status().faults)
        event = door.enter(card, choose.choice(scans))
        outcomes[event.outcome] += 1
        door.glass.mend()
        if event.reason == "locked-out":
            door.tell(Clear())
    if outcomes["granted"] < count / 2:
        raise DigitgateError(f"the door stopped serving: {dict(outcomes)}")
    door.until(lambda: not door.status().faults)
    time.sleep(2)  # for the last connection to close, and the last scan to be dropped


def _private_megabytes(door: VirtualDoor) -> float:
    """Resident, less what is mapped from files: a share of those changes as other programs come and go."""
    return sum(use.rss - use.shared for use in (process.memory_info() for process in processes(door))) / 1e6


def _open_files(door: VirtualDoor) -> int:
    return sum(process.num_fds() for process in processes(door))
