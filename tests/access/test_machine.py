from datetime import time, timedelta

from digitgate.access import events, machine
from digitgate.access.lockout import Memory
from digitgate.access.schedule import Rules, Span
from digitgate.access.signals import Input, Signal
from tests.access.door import PaperDoor, standing

OPEN_AT_NOON = Rules(unlocked={"front": (Span(frozenset({0}), time(12), time(12, 1)),)})


def test_exit_button_gives_one_pulse_however_long_it_is_held():
    door = PaperDoor(unlock=5)
    door.set(Input.EXIT_BUTTON)
    assert not door.is_locked
    door.advance(5)
    door.set(Input.EXIT_BUTTON)
    assert door.is_locked


def test_restart_with_a_stuck_button_and_an_open_door_neither_unlocks_nor_cries_forced():
    door = PaperDoor(inputs=[Input.EXIT_BUTTON, Input.DOOR_CONTACT], held_open=30)
    door.advance(29)
    assert not door.asked(events.UnlockFor)
    assert not door.alarm
    door.advance(2)
    assert door.reports == [("alarm", "held-open")]


def test_door_relocks_as_it_closes():
    door = PaperDoor()
    door.enter(standing())
    door.set(Input.DOOR_CONTACT)
    door.set(Input.DOOR_CONTACT, False)
    assert door.is_locked
    assert not door.alarm


def test_holder_granted_while_the_door_swings_shut_keeps_their_time():
    door = PaperDoor(inputs=[Input.DOOR_CONTACT])
    door.enter(standing())
    door.set(Input.DOOR_CONTACT, False)
    assert not door.is_locked


def test_opening_a_locked_door_sounds_the_alarm_for_the_set_time():
    door = PaperDoor(alarm=20)
    door.set(Input.DOOR_CONTACT)
    door.set(Input.DOOR_CONTACT, False)
    door.advance(19)
    assert door.alarm
    door.advance(1)
    assert not door.alarm
    assert door.reports == [("alarm", "forced-open"), ("cleared", "forced-open")]


def test_held_open_counts_from_relocking_and_ends_on_closing():
    door = PaperDoor(unlock=5, held_open=30)
    door.set(Input.EXIT_BUTTON)
    door.set(Input.DOOR_CONTACT)
    door.advance(34)
    assert not door.alarm
    door.advance(2)
    assert door.alarm
    door.set(Input.DOOR_CONTACT, False)
    assert not door.alarm


def test_tamper_sounds_until_it_ends_or_is_cleared():
    door = PaperDoor(inputs=[Input.TAMPER])
    door.advance(100)
    assert door.alarm
    door.handle(events.ClearOrdered(None, "root"))
    door.advance(5)
    assert not door.alarm


def test_lockdown_ends_releases_and_refuses_holders_and_admins_but_not_the_exit():
    door = PaperDoor(rules=OPEN_AT_NOON)
    door.enter(standing())
    door.handle(events.UnlockOrdered(100, "root"))
    door.handle(events.LockdownOrdered(True, "root"))
    assert door.enter(standing()) == ("denied", "lockdown")
    door.handle(events.UnlockOrdered(100, "root"))
    assert door.is_locked
    door.set(Input.EXIT_BUTTON)
    assert not door.is_locked


def test_lockdown_during_a_scan_denies_it():
    door = PaperDoor()
    touch = door.touch(standing())
    door.scan(touch)
    door.handle(events.LockdownOrdered(True, "root"))
    door.handle(events.Matched(touch, standing()))
    assert door.is_locked


def test_lockdown_survives_a_restart_and_fire_outranks_it():
    before = PaperDoor()
    before.handle(events.LockdownOrdered(True, "root"))
    door = PaperDoor(before.memory, [Input.FIRE], rules=OPEN_AT_NOON)
    door.advance(30)
    assert not door.is_locked
    door.set(Input.FIRE, False)
    assert door.is_locked


def test_sites_old_order_cannot_lift_a_later_lockdown():
    door = PaperDoor(Memory(lockdown=True, lockdown_serial=7))
    door.handle(events.LockdownOrdered(False, "the site", serial=7))
    assert door.state.lockdown
    door.handle(events.LockdownOrdered(False, "the site", serial=8))
    assert not door.state.lockdown


def test_an_order_that_the_door_missed_cannot_lift_a_lockdown_ordered_at_the_door():
    before = PaperDoor()
    before.handle(events.LockdownOrdered(True, "root"))
    door = PaperDoor(before.state.memory)
    door.handle(events.LockdownOrdered(False, "the site", serial=8))
    assert door.state.lockdown
    door.handle(events.LockdownOrdered(False, "root"))
    door.handle(events.LockdownOrdered(True, "root", relayed=True))
    door.handle(events.LockdownOrdered(False, "the site", serial=9))
    assert not door.state.lockdown


def test_long_unlock_is_short_ones_renewed_and_a_clock_jump_changes_nothing():
    door = PaperDoor()
    door.handle(events.UnlockOrdered(60, "root"))
    door.wall += timedelta(days=4000)
    door.advance(59.9)
    assert not door.is_locked
    door.advance(0.2)
    assert door.is_locked
    assert max(action.seconds for action in door.asked(events.UnlockFor)) <= machine.LEASE


def test_schedule_unlocks_in_its_hours_and_only_on_trusted_time():
    door = PaperDoor(rules=OPEN_AT_NOON)
    door.advance(59)
    assert not door.is_locked
    door.advance(2)
    assert door.is_locked
    assert PaperDoor(rules=OPEN_AT_NOON, wall=None).is_locked


def test_fault_is_shown_and_logged_once():
    door = PaperDoor()
    door.handle(events.FaultChanged("scanner", "jammed"))
    door.handle(events.FaultChanged("scanner", "gone"))
    assert door.state.showing is Signal.FAULT
    door.handle(events.FaultChanged("scanner", None))
    assert door.reports == [("fault", "scanner"), ("recovered", "scanner")]
    assert door.state.showing is Signal.READY


def test_step_leaves_the_old_state_as_it_was():
    door = PaperDoor()
    before, snapshot = door.state, repr(door.state)
    door.enter(standing(), matches=False)
    door.set(Input.TAMPER)
    assert repr(before) == snapshot
