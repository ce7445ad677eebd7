"""A whole door as an OSDP reader, against libosdp's own control panel."""

from contextlib import closing

import pytest
from osdp import LEDColor, commands, events

from digitgate.access.reports import Outcome, Refusal
from digitgate_sim.panel import Cable, control_panel
from tests.system.hands import hand
from tests.system.rig import BUZZER, GREEN, TAMPER

KEY = bytes(range(16))
PATIENCE = 60
NUMBER = 0x1234
ON_THE_WIRE = bytes.fromhex("15091a40")  # even parity 0, facility 42, the number, odd parity 1


@pytest.fixture
def cable():
    with closing(Cable()) as cable:
        yield cable


@pytest.fixture
def member(practice):
    return practice.enrol([hand(1, 0), hand(1, 1)], number=NUMBER)


@pytest.fixture
def start_reader(start_door, cable, tmp_path):
    (tmp_path / "credentials").mkdir()
    (tmp_path / "credentials" / "panel.key").write_text(KEY.hex())
    return lambda real=False: start_door(real, panel={"port": cable.port, "facility": 42})


def connected(door, panel):
    """The tamper state opens each session."""
    assert panel.get_event(0, PATIENCE).report == b"\0\0"
    door.until(lambda: not door.status().faults)


def nothing_but_tamper_follows(door, panel):
    door.set_input(TAMPER, True)
    event = panel.get_event(0, PATIENCE)
    return isinstance(event, events.Status) and event.report == b"\1\0"


def test_the_number_is_reported_only_after_the_fingers_match(member, cable, start_reader):
    door = start_reader(real=True)
    with control_panel(cable, KEY) as panel:
        connected(door, panel)
        assert door.enter(member.card, hand(2, 0)).outcome is Outcome.DENIED
        assert panel.get_event(0, 1) is None
        assert door.enter(member.card, hand(1, 2)).outcome is Outcome.FORWARDED
        assert panel.get_event(0, PATIENCE) == events.CardRead(data=ON_THE_WIRE, bits=26)
        assert nothing_but_tamper_follows(door, panel)
    assert door.pulses == 0


def test_the_panel_drives_the_led_and_the_buzzer(cable, start_reader):
    door = start_reader()
    with control_panel(cable, KEY) as panel:
        connected(door, panel)
        green = commands.PermanentLEDParams(on_count=1, on_color=LEDColor.Green)
        panel.submit_command(0, commands.LED(permanent=green))
        panel.submit_command(0, commands.Buzzer(on_count=1))
        door.until(lambda: door.history(GREEN)[-1][1] and door.history(BUZZER)[-1][1])


def test_a_panel_with_the_wrong_key_gets_nothing_and_nor_does_the_right_one_later(member, cable, start_reader):
    door = start_reader()
    with control_panel(cable, bytes(range(1, 17))) as panel:
        door.until(lambda: cable.was_refused)
        assert door.enter(member.card, hand(1, 2)).outcome is Outcome.DENIED
        assert panel.get_event(0, 1) is None
    assert "secure channel" in door.status().faults["panel"]
    with control_panel(cable, KEY) as panel:
        connected(door, panel)
        assert nothing_but_tamper_follows(door, panel)
    assert door.pulses == 0
    assert [event.outcome for event in door.events() if event.reason == "panel"] == [Outcome.FAULT, Outcome.RECOVERED]


def test_a_number_too_large_for_the_format_is_denied(practice, cable, start_reader):
    member = practice.enrol([hand(1, 0)], number=2**16 + NUMBER)
    door = start_reader()
    with control_panel(cable, KEY) as panel:
        connected(door, panel)
        assert door.enter(member.card, hand(1, 2)).reason == Refusal.NO_NUMBER
        assert nothing_but_tamper_follows(door, panel)
