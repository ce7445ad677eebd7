"""A corrupt, full or read-only disk, and a kill in the middle of each kind of write."""

import itertools
import mmap
import os
import random
import sqlite3
import subprocess
import threading
from contextlib import closing, suppress
from pathlib import Path

import pytest

from digitgate.access.reports import Outcome
from digitgate.access.roster import Denial, Holder, Mode
from digitgate.audit import LoggedEvent, Query
from digitgate.runtime.protocol import Apply, Deny, EventsAfter, FindEvents, ListDenials, SetLockdown
from digitgate.update import Enrolment
from digitgate_admin.control import DoorRefused, DoorUnreachable
from tests.system.hands import assert_gets_in, decision, hand
from tests.system.rig import RealDoor


class MountedDoor(RealDoor):
    """In a mount namespace of its own, where the test can change the disk under it."""

    first = "true"

    def _command(self):
        self.state.mkdir(mode=0o700, exist_ok=True)
        return ["unshare", "-rm", "sh", "-c", f'{self.first} "$0" && exec "$@"', self.state, *super()._command()]

    def inside(self, *command):
        enter = ["nsenter", "-t", str(self.process.pid), "-U", "-m", "--preserve-credentials"]
        subprocess.run([*enter, *command], check=True)


class SmallDiskDoor(MountedDoor):
    first = "mount -t tmpfs -o size=2m disk"


def logged(door):
    return door.ask(EventsAfter(None), list[LoggedEvent])


def test_full_disk_keeps_no_holder_out_and_loses_nothing(practice, holder, start_door):
    leaver = practice.enrol([hand(2, 0)])
    door = start_door(kind=SmallDiskDoor)
    logged(door)
    filler = Path(f"/proc/{door.process.pid}/root{door.state}/filler")
    with pytest.raises(OSError, match="No space"):
        filler.write_bytes(bytes(3_000_000))
    assert_gets_in(door, holder)
    door.until(lambda: "event-log" in door.status().warnings)
    with pytest.raises(DoorRefused, match="not yet saved"):
        door.tell(Deny((Denial(leaver.holder.id, issue=1),)))
    assert decision(door.enter(leaver.card, hand(2, 2))) == ("denied", "revoked")
    with pytest.raises(DoorRefused, match=r"full|space"):
        door.tell(Apply(practice.update()))
    assert_gets_in(door, holder)

    filler.unlink()
    assert "stored late" in door.wait_for(Outcome.RECOVERED, "event-log").detail
    assert [event.outcome for event in logged(door)].count("granted") == 2
    door.tell(Apply(practice.update()))
    assert door.ask(ListDenials(), list[Denial]) == [Denial(leaver.holder.id, issue=1)]


def test_door_starts_on_a_read_only_disk_and_saves_what_it_must_once_it_can(holder, start_door):
    door = start_door(kind=MountedDoor)
    door.first = 'mount --bind -o ro "$0"'
    door.restart()
    assert_gets_in(door, holder)
    with pytest.raises(DoorRefused, match="not yet saved"):
        door.tell(SetLockdown(True))
    assert door.status().lockdown
    door.inside("mount", "-o", "remount,bind,rw", door.state)
    door.until(lambda: not {"memory", "event-log"} & set(door.status().warnings))
    door.process.kill()
    door.restart()
    assert door.status().lockdown
    assert "granted" in [event.outcome for event in logged(door)]


def test_corrupt_store_is_a_fault_until_a_whole_roster_or_the_file_comes_back(practice, holder, start_door):
    door = start_door()
    store = door.state / "store.db"
    good = store.read_bytes()
    for mend in (lambda: store.write_bytes(good), lambda: door.tell(Apply(practice.update()))):
        store.write_bytes(random.Random(0).randbytes(len(good)))
        door.wait_for(Outcome.FAULT, "store")
        assert decision(door.enter(holder.card, hand(1, 2))) == ("denied", "fault")
        assert door.status().serial == 0
        mend()
        door.wait_for(Outcome.RECOVERED, "store")
        assert_gets_in(door, holder)


def test_corrupt_model_is_a_fault_until_a_whole_roster_comes(practice, start_door):
    practice.model = practice.model.with_manifest(name="site")
    holder = practice.enrol([hand(1, 0)])
    door = start_door()
    door.stop()
    with closing(sqlite3.connect(door.state / "store.db")) as db, db:
        assert db.execute("UPDATE models SET file = substr(file, 1, 500)").rowcount == 1
    door.start()
    assert decision(door.enter(holder.card, hand(1, 2))) == ("denied", "model-missing")
    assert (list(door.status().faults), door.status().serial) == (["store"], 0)
    door.tell(Apply(practice.update()))
    assert_gets_in(door, holder)


def test_corrupt_event_log_is_set_aside_and_reported(holder, start_door):
    door = start_door()
    door.stop()
    (door.state / "events.db").write_bytes(random.Random(0).randbytes(9000))
    door.start()
    assert_gets_in(door, holder)
    assert {("warning", "event-log"), ("granted", "card")} <= set(map(decision, logged(door)))


def test_a_store_that_could_not_be_read_is_tried_again_though_it_never_changes(holder, start_door):
    door = start_door()
    door.stop()
    with (door.state / "store.db").open("r+b") as file, mmap.mmap(file.fileno(), 0) as content:
        header, content[:16] = content[:16], bytes(16)
        door.start()
        assert "store" in door.status().faults
        content[:16] = header  # a second write to a mapped page leaves the file's times alone
        door.until(lambda: not door.status().faults)
    assert_gets_in(door, holder)


CROWD = tuple(Enrolment(Holder(f"{number:016x}", Mode.BADGE), (os.urandom(1000),)) for number in range(1000))


@pytest.mark.parametrize("kind", ["whole roster", "update", "denial", "lockdown"])
def test_kill_during_a_write_loses_nothing_that_was_acknowledged(practice, holder, start_door, kind):
    door, choose, numbers = start_door(), random.Random(kind), itertools.count(2)
    everyone = (*practice.enrolments.values(), *CROWD)
    door.tell(Apply(practice.update(enrolments=everyone)))

    def write(number):
        if kind == "denial":
            door.tell(Deny((Denial(CROWD[0].holder.id, issue=number),)))
        elif kind == "lockdown":
            door.tell(SetLockdown(number % 2 == 0))
        else:
            door.tell(Apply(practice.update(base=int(kind == "update"), enrolments=everyone)))

    for _ in range(3):
        write(acknowledged := next(numbers))
        serial, seen = practice.serial, logged(door)
        threading.Timer(choose.uniform(0.02, 0.4), door.process.kill).start()
        with suppress(DoorUnreachable):
            for number in numbers:
                write(number)
                acknowledged, serial, seen = number, practice.serial, logged(door)
        door.restart()
        status = door.status()
        assert (status.faults, door.is_locked) == ({}, True)
        orders = door.ask(FindEvents(Query(outcomes=(Outcome.LOCKDOWN,))), list[LoggedEvent])
        assert not any("may have been on" in order.detail for order in orders)
        assert kind == "lockdown" or not status.lockdown
        assert status.serial >= serial
        assert logged(door)[: len(seen)] == seen
        door.until(lambda: door.status().holders == len(everyone))
        if kind == "denial":
            assert door.ask(ListDenials(), list[Denial])[0].issue >= acknowledged
    door.tell(SetLockdown(False))
    assert_gets_in(door, holder)
