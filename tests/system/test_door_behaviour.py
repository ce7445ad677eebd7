"""Inputs, lockdown, lockout, the clock, reloading and the control socket, at a running daemon."""

import signal
import socket
import subprocess
from datetime import UTC, date, datetime, time

import pytest

from digitgate.access.reports import Outcome
from digitgate.access.roster import Denial
from digitgate.access.schedule import Rules, Span
from digitgate.audit import LoggedEvent, Query
from digitgate.runtime import protocol
from digitgate.runtime.protocol import Apply, Borrow, Clear, Deny, Reload, SetLockdown, TakeScan, Unlock
from digitgate.update import Activation, Lockdown, fingerprint
from digitgate_admin.control import DoorConnection, DoorRefused
from digitgate_sim.site import PracticeSite
from tests.system.hands import assert_gets_in, decision, hand
from tests.system.rig import ALARM, CONTACT, DIGITGATED, EXIT, FIRE, TAMPER, RealDoor


def test_inputs_reach_the_strike_and_the_alarm(start_door):
    door = start_door(timing={"unlock": 50})
    door.press(CONTACT)
    door.wait_for(Outcome.ALARM, "forced-open")
    assert door.board.level(ALARM) == 1
    door.tell(Clear())
    assert door.board.level(ALARM) == 0
    door.press(TAMPER)
    door.wait_for(Outcome.ALARM, "tamper")

    door.press(EXIT)
    assert not door.is_locked
    door.press(CONTACT)
    assert door.is_locked


def test_lockdown_survives_a_kill_and_yields_to_fire(holder, start_door):
    door = start_door()
    door.tell(SetLockdown(True))
    door.process.kill()
    door.restart()
    assert decision(door.enter(holder.card, hand(1, 2))) == ("denied", "lockdown")
    with pytest.raises(DoorRefused, match="lockdown"):
        door.tell(Unlock(5))
    assert door.pulses == 0
    door.set_input(FIRE, True)
    assert not door.is_locked
    door.set_input(FIRE, False)
    door.tell(SetLockdown(False))
    assert_gets_in(door, holder)


def test_unlocked_hours_that_arrive_with_a_lockdown_never_pulse_the_strike(practice, start_door):
    door, rules = start_door(), Rules(unlocked={"front": (Span(frozenset(range(7)), time(0), time(0)),)})
    door.set_clock(datetime(2040, 1, 2, 12, tzinfo=UTC))
    door.tell(Apply(practice.update(rules=rules, lockdown=Lockdown(2, on=True))))
    assert (door.status().lockdown, door.pulses) == (True, 0)
    door.tell(Apply(practice.update(rules=rules, lockdown=Lockdown(3, on=False))))
    door.until(lambda: not door.is_locked)


def test_sites_lockdown_is_obeyed_once_and_a_door_that_forgets_assumes_the_worst(practice, start_door):
    door = start_door()
    door.tell(Apply(practice.update(lockdown=Lockdown(2, on=True))))
    assert door.status().lockdown
    door.tell(Apply(practice.update(lockdown=Lockdown(3, on=False))))
    assert not door.status().lockdown
    door.stop()
    (door.state / "memory").write_bytes(b"\x01\x80 damaged")
    door.start()
    assert door.status().lockdown


def test_lockout_survives_a_restart_and_an_admin_clears_it(holder, start_door):
    door = start_door()
    for _ in range(5):
        door.enter(holder.card, hand(2, 2))
    door.restart()
    assert decision(door.enter(holder.card, hand(1, 2))) == ("denied", "locked-out")
    door.tell(Clear(holder.holder.id))
    assert_gets_in(door, holder)


@pytest.mark.parametrize("unlocks_when", ["high", "low"])
def test_relay_never_shows_the_unlock_level_at_start_reload_or_stop(holder, start_door, unlocks_when):
    door = start_door(pins={"strike": {"unlocks_when": unlocks_when}})
    door.tell(Reload())
    door.board.close_contact(EXIT)
    door.wait_for(Outcome.EXIT)
    door.restart()  # with the button still down
    door.tell(Unlock(1000))
    assert door.stop() == 0
    assert [released for _, released in door.releases] == [False, True, False, True, False]


def test_clock_that_jumps_years_changes_no_timer_and_admits_nobody_who_depends_on_it(practice, holder, start_door):
    visitor = practice.enrol([hand(2, 0)], valid_until=date(2090, 1, 1))
    practice.rules = Rules(unlocked={"front": (Span(frozenset({0}), time(0), time(0)),)})
    door = start_door()
    door.set_clock(datetime(2030, 1, 7, 12, tzinfo=UTC))  # a Monday
    door.until(lambda: not door.is_locked, "the scheduled unlock")
    door.set_clock(datetime(2036, 1, 7, 12, tzinfo=UTC), vouched_for=False)  # another
    door.wait_for(Outcome.WARNING, "clock")
    assert_gets_in(door, holder)
    assert decision(door.enter(visitor.card, hand(2, 2))) == ("denied", "clock-untrusted")
    assert door.ask(protocol.FindEvents(Query(outcomes=(Outcome.UNLOCKED,))), list[LoggedEvent])  # not aged out

    door.tell(Unlock(1))
    door.set_clock(datetime(1999, 1, 5, tzinfo=UTC), vouched_for=False)
    door.until(lambda: door.is_locked, "the door to relock")
    door.set_clock(datetime(2030, 1, 8, 12, tzinfo=UTC))
    door.wait_for(Outcome.RECOVERED, "clock")
    assert_gets_in(door, visitor, person=2)


def test_reload_takes_a_right_config_and_keeps_the_old_one_over_a_wrong_one(holder, start_door):
    door = start_door()
    for wrong in ({"timing": {"unlock": -1}}, {"timing": {"unlock": 0.2}, "pins": {"red": 4}}):
        door.configure({"modes": ["badge"], **wrong})
        door.process.send_signal(signal.SIGHUP)
        assert "old config stays" in door.wait_for(Outcome.REFUSED, "config").detail
        assert_gets_in(door, holder)
    door.configure({"pins": {"red": 24}, "scanner": {"dpi": 300}})
    door.tell(Reload())
    assert decision(door.enter(holder.card)) == ("denied", "mode-not-allowed")


def test_replayed_foreign_or_unrunnable_update_is_refused_and_logged(practice, holder, start_door):
    door = start_door()
    old = practice.update(enrolments=())
    door.tell(Apply(practice.update()))
    lacks_model = practice.update(activation=Activation(fingerprint(b"not a model")), models=(b"not a model",))
    for update in (old, PracticeSite().update(serial=99), old[:-9], lacks_model):
        with pytest.raises(DoorRefused):
            door.tell(Apply(update))
        door.wait_for(Outcome.REFUSED, "update")
    assert_gets_in(door, holder)


def test_card_revoked_during_its_scan_stays_out(holder, start_door):
    door = start_door()
    door.glass.carriage = 3
    door.glass.lay(hand(1, 2))
    door.pad.present(holder.card)
    door.until(lambda: door.glass.scans_started > 1)
    door.tell(Deny((Denial(holder.holder.id, issue=1),)))
    assert door.wait_for(Outcome.DENIED).reason == "revoked"
    assert door.pulses == 0


def test_loan_is_for_one_technician_and_a_bounded_time_and_spares_the_exit(holder, start_door):
    door = start_door()
    with DoorConnection.local(door.socket) as technician:
        technician.tell(Borrow(100), 60)
        with pytest.raises(DoorRefused, match="is using the scanner"):
            door.tell(Borrow(1))
        with pytest.raises(DoorRefused, match="borrow"):
            door.tell(TakeScan())
        door.press(EXIT)
        assert door.pulses == 1
    door.wait_for(Outcome.CHANGED, "returned")
    with DoorConnection.local(door.socket) as technician:
        technician.tell(Borrow(0.1), 60)
        door.wait_for(Outcome.CHANGED, "returned")
        with pytest.raises(DoorRefused, match="time is up"):
            technician.tell(TakeScan())
        assert_gets_in(door, holder)


def test_socket_and_state_are_private_and_garbage_harms_nothing(holder, start_door):
    door = start_door()
    assert door.socket.stat().st_mode & 0o777 == 0o660
    assert [path for path in (door.state, *door.state.iterdir()) if path.stat().st_mode & 0o077] == []
    for garbage, answer in ((b"\xff\xff\xff\xff", b"over the limit"), (protocol.framed(b"\x01\xc1"), b"damaged")):
        with socket.socket(socket.AF_UNIX) as client:
            client.connect(str(door.socket))
            client.sendall(garbage)
            assert answer in client.recv(1000)
    second = subprocess.run([DIGITGATED, "--config", door.config_path], env=door.env, capture_output=True, text=True)
    assert (second.returncode, "another digitgated" in second.stderr) == (1, True)
    assert_gets_in(door, holder)


def test_door_with_no_keys_shows_a_fault_and_lets_people_out(holder, tmp_path):
    with RealDoor(tmp_path, real=False) as door:
        assert "keys" in door.status().faults
        assert decision(door.enter(holder.card, hand(1, 2))) == ("denied", "fault")
        door.press(EXIT)
        assert door.pulses == 1
