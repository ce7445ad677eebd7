"""Each way in which the scanner, the reader or the process fails. The door ends locked, and comes back by itself."""

import signal
import subprocess

import cv2
import numpy as np
import pytest

from digitgate.access.reports import Outcome
from digitgate.access.roster import Mode
from digitgate.runtime.protocol import Unlock
from digitgate_sim.faults import Fault
from digitgate_sim.hands import empty_glass
from tests.system.hands import assert_gets_in, decision, hand
from tests.system.rig import DIGITGATED, EXIT

QUICK = {"scanner": {"timeout": 4}}


@pytest.mark.parametrize("fault", [Fault.VANISH, Fault.JAM, Fault.HANG, Fault.HALF_IMAGE])
def test_failed_scanner_keeps_out_only_those_who_need_it(practice, holder, start_door, fault):
    card_only = practice.enrol([], Mode.CARD_ONLY)
    door = start_door(real=True, **QUICK)
    door.glass.fail(fault)
    assert decision(door.enter(holder.card, hand(1, 2))) == ("denied", "fault")
    assert (door.pulses, list(door.status().faults)) == (0, ["scanner"])
    door.press(EXIT)
    assert door.pulses == 1
    assert_gets_in(door, card_only)
    door.glass.mend()
    door.until(lambda: not door.status().faults, "the scanner to come back")
    assert_gets_in(door, holder)


def test_frozen_scanner_cannot_replay_the_last_holders_hand(holder, start_door):
    door = start_door()
    assert_gets_in(door, holder)
    door.glass.fail(Fault.FROZEN)
    assert decision(door.enter(holder.card, hand(2, 2))) == ("denied", "fault")
    assert "frozen" in door.status().faults["scanner"]
    door.glass.mend()
    door.wait_for(Outcome.RECOVERED, "scanner")
    assert_gets_in(door, holder)


def test_idle_door_notices_a_frozen_scanner_and_dirty_glass_before_a_holder_does(start_door):
    door = start_door(timing={"glass_check": 0.2})
    smudged = cv2.ellipse(empty_glass().astype(np.float32), (400, 400), (200, 120), 30, 0, 360, 110, -1)
    door.glass.lay(cv2.GaussianBlur(smudged, (0, 0), 9).astype(np.uint8))
    door.wait_for(Outcome.WARNING, "glass")
    door.glass.lay(empty_glass())
    door.wait_for(Outcome.RECOVERED, "glass")
    door.glass.fail(Fault.FROZEN)
    assert "frozen" in door.wait_for(Outcome.FAULT, "scanner").detail


def test_smudges_side_light_and_a_ghost_of_the_last_hand_neither_grant_nor_count(holder, start_door):
    door, glass = start_door(), empty_glass().astype(np.float32)
    last = cv2.resize(hand(1, 2), glass.shape[::-1]).astype(np.float32)
    smudges = cv2.resize(np.random.default_rng(0).random((12, 12), np.float32) ** 4, glass.shape[::-1])
    side_light = np.linspace(0, 120, glass.shape[1])
    for residue in (0.04 * last, 0.08 * last, 90 * smudges, side_light, side_light + 0.08 * last, 40 * smudges):
        assert door.enter(holder.card, np.clip(glass + residue, 0, 255).astype(np.uint8)).outcome == "retry"
    assert_gets_in(door, holder)


@pytest.mark.parametrize("restart", [False, True])
def test_a_strong_or_greasy_ghost_neither_grants_nor_counts(practice, holder, start_door, restart):
    other = practice.enrol([hand(2, 0)])
    door, last = start_door(), hand(1, 2)
    assert door.enter(holder.card, last).outcome == "granted"
    door.until(lambda: door.is_locked)
    noise = np.random.default_rng(0).normal(12, 1, last.shape)
    for residue in (0.25 * last, 0.08 * last + 20 * cv2.blur(np.float32(last > 80), (5, 5))):
        ghost = (noise + residue).astype(np.uint8)
        if restart:
            door.glass.lay(ghost)
            door.restart()
        assert [door.enter(member.card, ghost).outcome for member in (holder, other)] == ["retry", "retry"]
    assert_gets_in(door, holder)


def test_a_scanner_that_froze_before_a_restart_replays_nothing(holder, start_door):
    door = start_door()
    assert_gets_in(door, holder)
    door.glass.fail(Fault.FROZEN)
    door.restart()
    assert decision(door.enter(holder.card, hand(2, 2))) == ("denied", "fault")


def test_a_scan_over_the_size_limit_is_a_fault_and_the_next_holder_gets_in(holder, start_door):
    door = start_door()
    refused = door.enter(holder.card, cv2.resize(hand(1, 2), (10_000, 10_001)))
    assert (decision(refused), "megapixels" in refused.detail) == (("denied", "fault"), True)
    assert_gets_in(door, holder)


def test_reader_and_pcscd_go_and_come_back(holder, start_door):
    door = start_door(real=True)
    for go, come_back in ((lambda: door.pad.fail(Fault.VANISH), door.pad.mend), (door.pad.stop, door.pad.start)):
        go()
        door.wait_for(Outcome.FAULT, "reader")
        come_back()
        door.wait_for(Outcome.RECOVERED, "reader")
        assert_gets_in(door, holder)


def test_reader_that_hangs_is_killed_and_started_again(holder, start_door):
    door = start_door(reader={"timeout": 2})
    door.pad.fail(Fault.HANG)
    door.wait_for(Outcome.FAULT, "reader")
    door.pad.mend()
    door.wait_for(Outcome.RECOVERED, "reader")
    assert_gets_in(door, holder)


def test_door_starts_without_its_scanner_and_reader(holder, start_door):
    door = start_door(real=True, **QUICK)
    door.stop()
    door.glass.fail(Fault.VANISH)
    door.pad.stop()
    door.start()
    assert "reader" in door.status().faults
    door.until(lambda: "scanner" in door.status().faults)
    door.press(EXIT)
    assert door.pulses == 1
    door.glass.mend()
    door.pad.start()
    door.until(lambda: not door.status().faults, "both to come back")
    assert_gets_in(door, holder)


@pytest.mark.parametrize("way_out", ["the unit's stop command", "the next start"])
def test_door_killed_while_unlocked_is_locked_by(start_door, way_out):
    door = start_door()
    door.tell(Unlock(1000))
    door.process.kill()
    door.process.wait()
    assert not door.is_locked  # as on a Pi, the line outlives its process
    if way_out == "the next start":
        door.restart()
    else:
        subprocess.run([DIGITGATED, "--config", door.config_path, "--lock"], env=door.env, check=True)
    assert door.is_locked


def test_daemon_that_was_stopped_past_its_deadline_locks_as_it_wakes(start_door):
    door = start_door()
    door.tell(Unlock(1))
    door.process.send_signal(signal.SIGSTOP)
    with pytest.raises(subprocess.TimeoutExpired):
        door.process.wait(1.5)
    door.process.send_signal(signal.SIGCONT)
    door.until(lambda: door.is_locked)
    assert door.pulses == 1
