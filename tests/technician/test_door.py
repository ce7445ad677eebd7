import json
import os
import socket
import subprocess
import sys

import pytest

from digitgate.runtime.protocol import DoorStatus, Status
from digitgate_admin.control import DoorConnection
from tests.system.hands import hand
from tests.system.rig import ALARM, CONTACT, EXIT, FIRE, GREEN, TAMPER
from tests.technician.people import enrol
from tests.technician.terminal import DIGITGATE, Terminal


@pytest.mark.parametrize("verb", ["status", "unlock", "lock", "lockdown", "clear", "reload", "watch"])
def test_each_verb_says_that_the_daemon_is_not_running(run, verb):
    assert "the daemon is not running" in run(f"door {verb}", 1).stderr


def test_status_shows_what_is_wrong(run, door):
    assert "Lock     locked\n" in run("door status").stdout
    door.set_input(TAMPER, True)
    assert "Alarm    tamper\n" in run("door status").stdout
    assert json.loads(run("door status --json").stdout)["inputs"] == ["tamper"]


def test_a_timed_unlock_lasts_until_locked_and_is_audited(run, door):
    assert "for 1 h 30 min" in run("door unlock 90m").stdout
    assert not door.is_locked
    event = door.wait_for("unlocked", "admin")
    assert event.detail == "for 5400 s"
    assert event.user
    run("door lock")
    assert door.is_locked


@pytest.mark.parametrize("duration", ["10", "0s", "25h", "forever", "1e9s"])
def test_a_doubtful_duration_is_misuse(run, duration):
    assert "with its unit" in run(f"door unlock {duration}", 2).stderr


def test_lockdown_refuses_an_unlock_until_lifted(run, door):
    run("door lockdown")
    assert "lockdown" in run("door unlock", 1).stderr
    assert door.pulses == 0
    run("door lockdown off")
    run("door unlock")
    assert door.pulses == 1


def test_lock_and_lockdown_do_not_claim_a_door_that_fire_holds_open(run, door):
    door.set_input(FIRE, True)
    assert "still unlocked by the fire input" in run("door lock", 1).stderr
    assert "keeps the door unlocked" in run("door lockdown").stderr


def test_a_lockout_is_cleared_by_name(run, site, door):
    ada, card = enrol(site, "Ada")
    for _ in range(5):
        assert door.enter(card, hand(2)).reason == "no-match"
    assert f"Lockout  {ada.id}" in run("door status").stdout
    run("door clear ada")
    assert door.enter(card, hand(1, 2)).outcome == "granted"


def test_reload_names_the_wrong_setting(run, door):
    door.configure({"timing": {"unlokc": 3}})
    assert "timing.unlokc" in run("door reload", 1).stderr
    door.configure({"timing": {"unlokc": None}})
    run("door reload")


def test_the_live_view_shows_events_and_inputs_until_ctrl_c(door):
    with Terminal("door", "watch") as terminal:
        terminal.expect("Clock")
        door.set_input(EXIT, True)
        terminal.expect("exit: button")
        terminal.expect("inputs: exit-button")
        terminal.ctrl_c()
        assert terminal.finish() == 0


def test_the_live_view_ends_with_the_daemon(door):
    with Terminal("door", "watch", "--json") as terminal:
        terminal.expect('{"status":')
        door.stop()
        assert terminal.finish() == 1


def test_a_script_never_unlocks_or_sounds_the_alarm_unasked(run, start_door, monkeypatch):
    monkeypatch.setattr("digitgate_admin.checks.wiring.PULSE", 0.05)
    door = start_door(pins=dict.fromkeys(["exit_button", "door_contact", "tamper", "fire", "presence"]))
    assert "digitgate door test strike" in run("door test").stdout
    assert door.pulses == 0
    assert [level for _, level in door.history(ALARM)] == [0]
    assert 1 in [level for _, level in door.history(GREEN)]
    run("door test strike alarm")
    assert door.pulses == 1
    assert 1 in [level for _, level in door.history(ALARM)]
    assert "no pin in the config" in run("door test fire", 1).stdout


def test_wiring_is_tried_with_a_person_at_the_door(door):
    with Terminal("door", "test", "exit-button", "green", "--wait", 60) as terminal:
        terminal.expect("Press the exit button")
        door.set_input(EXIT, True)
        terminal.expect("Let it go")
        door.set_input(EXIT, False)
        terminal.expect("follows it both ways")
        terminal.answer("Did green come on?", "n")
        terminal.expect("check the wire from GPIO 22")
        assert terminal.finish() == 1


def test_an_input_that_is_dead_or_upside_down_fails(run, door):
    door.set_input(CONTACT, True)
    shown = run("door test door-contact tamper --wait 1", 1).stdout
    assert "change pins.door_contact.active_when" in shown
    assert "did not become active" in shown


def test_the_relay_carries_requests_and_ends_with_its_caller(door):
    ours, theirs = socket.socketpair()
    with theirs, subprocess.Popen([DIGITGATE, "door", "relay"], stdin=theirs, stdout=theirs) as relay:
        with DoorConnection(ours) as connection:
            assert [connection.ask(Status(), DoorStatus, 60).name for _ in range(2)] == ["front"] * 2
        assert relay.wait(60) == 0


def test_the_relay_keeps_its_complaint_off_the_wire():
    result = subprocess.run([DIGITGATE, "door", "relay"], input=b"", capture_output=True)
    assert (result.returncode, result.stdout) == (1, b"")
    assert b"not running" in result.stderr


def test_status_loads_no_heavy_library(door):
    command = [sys.executable, "-X", "importtime", DIGITGATE, "door", "status"]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    loaded = {line.rpartition("|")[2].strip() for line in imports.splitlines()}
    assert "click" in loaded
    assert not loaded & {"numpy", "cv2", "cryptography", "rich", "sqlite3", "asyncio"}


@pytest.mark.parametrize(("typed", "offered"), [("door loc", ["lock", "lockdown"]), ("door test ex", ["exit-button"])])
def test_bash_completes_commands(typed, offered):
    script = f"""
        eval "$(_DIGITGATE_COMPLETE=bash_source digitgate)"
        COMP_WORDS=(digitgate {typed}) COMP_CWORD={len(typed.split())}
        _digitgate_completion digitgate; echo "${{COMPREPLY[@]}}"
    """
    env = {**os.environ, "PATH": f"{DIGITGATE.removesuffix('/digitgate')}:{os.environ['PATH']}"}
    assert subprocess.check_output(["bash", "-c", script], env=env, text=True).split() == offered
