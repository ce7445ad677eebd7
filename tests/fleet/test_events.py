import signal

from msgspec.structs import replace

from digitgate.access.reports import Outcome, Report
from digitgate.audit import LoggedEvent
from digitgate.eventlog import EventLog
from digitgate.store import StoreError
from digitgate_admin.fleet import peer
from tests.fleet.rig import events_of
from tests.testbed.waiting import wait_for


def exits(count, detail=""):
    return [Report(Outcome.EXIT, f"press-{n}", detail=detail) for n in range(count)]


def all_collected(rig, door):
    wait_for(lambda: rig.collected(door.name) == events_of(door), "every event, once and in order")


def test_an_event_is_sent_at_once_rather_than_with_the_next_heartbeat(rig):
    door = rig.door("front", heartbeat=600)
    for _ in range(3):
        door.report(*exits(1))
        all_collected(rig, door)


def test_a_backlog_of_the_largest_events_is_collected(rig):
    door = rig.door("front", heartbeat=600)
    door.stop()
    door.report(*exits(300, "\U000e0001" * 500), *exits(2000))
    door.start()
    all_collected(rig, door)


def test_events_outlast_a_broker_that_is_killed_and_restarts_empty(rig):
    door = rig.door("front")
    door.report(*exits(3000))
    rig.broker.stop()
    wait_for(lambda: events_of(door, Outcome.WARNING) and rig.logged(Outcome.WARNING))
    door.report(*exits(10))
    rig.broker.start()
    wait_for(lambda: events_of(door, Outcome.RECOVERED) and rig.logged(Outcome.RECOVERED))
    all_collected(rig, door)
    assert [event.reason for event in events_of(door, Outcome.WARNING)] == ["broker"]
    assert len(rig.logged(Outcome.WARNING)) == 1
    assert not events_of(door, Outcome.REFUSED) + rig.logged(Outcome.REFUSED)


def test_a_stalled_broker_raises_the_alarm_at_both_ends_and_doubles_nothing(rig):
    door = rig.door("front", alarm_after=2)
    rig.broker.process.send_signal(signal.SIGSTOP)
    door.report(*exits(10))
    wait_for(lambda: door.out_of_contact and "door front" in rig.logged(Outcome.ALARM))
    wait_for(lambda: not rig.health("front")["in_contact"])
    rig.broker.process.send_signal(signal.SIGCONT)
    wait_for(lambda: not door.out_of_contact and "door front" in rig.logged(Outcome.CLEARED))
    all_collected(rig, door)


def test_the_log_says_whose_latest_events_it_may_lack(rig):
    rig.door("front", heartbeat=600)
    rig.join("back", rig.folder / "back")
    said = rig.run("log").stderr
    assert "door back are missing: it is out of contact" in said
    assert "front" not in said
    rig.stop_collector()
    assert "door front are missing: no collector is running" in rig.run("log").stderr


def test_a_broker_with_no_site_behind_it_is_no_contact(rig):
    door = rig.door("front", alarm_after=0.5)
    rig.stop_collector()
    wait_for(lambda: door.out_of_contact)


def test_events_wait_at_the_door_while_the_sites_log_is_full(rig, monkeypatch):
    door, add, failures = rig.door("front"), EventLog.add, []

    def fail_at_the_site(log, events):
        if log.path.parent == rig.site.folder and len(failures) < 3:
            failures.append(True)
            raise StoreError("the disk is full")
        add(log, events)

    monkeypatch.setattr(EventLog, "add", fail_at_the_site)
    door.report(*exits(5))
    all_collected(rig, door)
    assert len(failures) == 3


def test_a_doors_events_are_its_own_and_plain_text(rig):
    door = rig.door("front")
    event = LoggedEvent.stamp(Report(Outcome.GRANTED, "card"), "back", trusted=True)
    door.log.add([replace(event, detail="\x1b[2J\n", time=float("inf"))])
    (found,) = wait_for(lambda: [e for e in rig.collected("front") if e.id == event.id])
    assert (found.detail, found.time, found.trusted) == ("\\x1b[2J\\n", 0, False)
    assert rig.collected("back") == []


def test_events_past_the_daily_limit_stay_at_the_door(rig, monkeypatch):
    door = rig.door("front")
    monkeypatch.setattr(peer, "EVENTS_A_DAY", 400)
    door.report(*exits(2000))
    wait_for(lambda: len(rig.collected("front")) >= 400)
    rig.add_person()
    assert rig.problems(rig.site) == {}
    assert len(rig.collected("front")) < 1000
    assert rig.health("front")["events_waiting"]
