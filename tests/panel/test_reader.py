"""Against libosdp's own control panel, on a pseudo-terminal."""

import gc
import os
import random
import time
from contextlib import closing
from types import SimpleNamespace

import osdp
import pytest
from osdp import LEDColor, StatusReportType, commands, events

from digitgate.hardware.panel.formats import encode
from digitgate.hardware.panel.reader import CREDENTIAL_LIFE, Panel, PanelOffline
from digitgate.hardware.panel.settings import PanelSettings
from digitgate_sim.panel import Cable, control_panel

KEY = bytes(range(16))
PATIENCE = 30
CLOSED, OPEN = (events.Status(type=StatusReportType.Local, report=bytes([tamper, 0])) for tamper in (0, 1))


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@pytest.fixture
def cable():
    with closing(Cable()) as cable:
        yield cable


@pytest.fixture
def door(cable, tmp_path):
    door = SimpleNamespace(led=[], buzzer=[], online=[], port=tmp_path / "tty")
    door.port.symlink_to(cable.port)
    door.settings = PanelSettings(str(door.port), facility=42)
    door.reader = Panel(door.settings, KEY, door.led.append, door.buzzer.append, door.online.append)
    with closing(door.reader):
        door.reader.start()
        yield door


@pytest.fixture
def panel(cable, door):
    with control_panel(cable, KEY) as panel:
        assert heard(panel) == CLOSED
        yield panel


def heard(panel):
    return panel.get_event(0, PATIENCE)


def card(door, number):
    return events.CardRead(format=osdp.CardFormat.Wiegand, data=encode(door.settings, number).data, bits=26)


def test_credentials_arrive_once_in_order_and_encrypted(cable, door, panel):
    for number in (54321, 2):
        door.reader.send_credential(number)
    assert [heard(panel), heard(panel)] == [card(door, 54321), card(door, 2)]
    door.reader.set_tamper(True)
    assert heard(panel) == OPEN
    assert card(door, 54321).data not in cable.heard
    assert door.online == [True]


@pytest.mark.parametrize("key", [bytes(range(1, 17)), None])
def test_a_panel_with_a_wrong_key_or_none_gets_nothing(cable, door, key, capfd):
    with control_panel(cable, key) as panel:
        until(lambda: cable.was_challenged if key else len(cable.said) > 3)
        door.reader.set_tamper(True)
        with pytest.raises(PanelOffline):
            door.reader.send_credential(1)
        assert panel.get_event(0, 0.5) is None
    assert door.online == []
    assert not capfd.readouterr().err


def test_a_credential_offered_while_offline_is_not_kept(cable, door):
    with pytest.raises(PanelOffline):
        door.reader.send_credential(1)
    with control_panel(cable, KEY) as panel:
        assert heard(panel) == CLOSED
        door.reader.send_credential(2)
        assert heard(panel) == card(door, 2)


def test_a_credential_that_is_not_collected_in_time_is_dropped(door, panel):
    with panel.lock:  # the panel stalls, and will carry on in the same session
        time.sleep(0.3)
        door.reader.send_credential(1)
        until(lambda: door.online == [True, False])
    assert heard(panel) == CLOSED
    door.reader.send_credential(2)
    assert heard(panel) == card(door, 2)
    assert door.online == [True, False, True]


def test_a_reply_that_the_panel_missed_is_repeated_but_not_late(cable, door, panel):
    def answer(frame=b""):
        cable.write(frame)
        time.sleep(0.4)
        return cable.read(1000)

    with panel.lock:
        time.sleep(0.3)
        door.reader.send_credential(1)
        polls = len(cable.said)
        until(lambda: panel.ctx.refresh() or len(cable.said) > polls)
        poll = cable.said[-1]
        assert answer() == answer(poll) != b""
        time.sleep(CREDENTIAL_LIFE)
        assert answer(poll) == b""


def test_a_credential_does_not_outlive_its_session(cable, door, monkeypatch):
    monkeypatch.setattr("digitgate.hardware.panel.reader.CREDENTIAL_LIFE", 1000)
    with control_panel(cable, KEY) as panel:
        assert heard(panel) == CLOSED
    time.sleep(0.3)
    door.reader.send_credential(1)
    with control_panel(cable, KEY) as restarted:
        assert heard(restarted) == CLOSED
        door.reader.send_credential(2)
        assert heard(restarted) == card(door, 2)


def test_tamper_is_reported_and_can_be_asked_for(door, panel):
    door.reader.set_tamper(True)
    assert heard(panel) == OPEN
    panel.submit_command(0, commands.Status(type=StatusReportType.Local))
    assert heard(panel) == OPEN
    door.reader.set_tamper(False)
    assert heard(panel) == CLOSED


def test_tampering_while_offline_is_reported_afterwards(cable, door):
    door.reader.set_tamper(True)
    door.reader.set_tamper(False)
    with control_panel(cable, KEY) as panel:
        assert [heard(panel), heard(panel)] == [OPEN, CLOSED]


def test_the_panel_drives_led_and_buzzer_until_it_goes_silent(cable, door, panel):
    panel.submit_command(0, commands.LED(permanent=commands.PermanentLEDParams(on_count=1, on_color=LEDColor.Green)))
    panel.submit_command(0, commands.Buzzer(on_count=1))
    until(lambda: (door.led, door.buzzer) == (["green"], [True]))
    cable.cut = True
    until(lambda: (door.led, door.buzzer, door.online) == (["green", "off"], [True, False], [True, False]))


@pytest.mark.parametrize("change", [commands.Keyset(data=b"k" * 16), commands.Comset(address=5, baud_rate=9600)])
def test_the_panel_cannot_change_the_key_or_the_address(cable, door, change):
    results = []
    with control_panel(cable, KEY) as panel:
        assert heard(panel) == CLOSED
        panel.set_command_completion_handler(lambda *result: results.append(result[-1]))
        panel.submit_command(0, change)
        until(lambda: results == [osdp.CompletionStatus.Failed])
    with control_panel(cable, KEY) as restarted:
        assert heard(restarted) == CLOSED


def test_noise_on_the_line_is_ridden_out(cable, door):
    noise = random.Random(1)
    for _ in range(20):
        os.write(cable.near, b"\xff\x53\x00" + noise.randbytes(noise.randrange(100)))
        time.sleep(0.02)
    with control_panel(cable, KEY) as panel:
        assert heard(panel) == CLOSED


def test_an_unplugged_adapter_is_named_and_comes_back(tmp_path):
    port = tmp_path / "usb"
    with closing(Panel(PanelSettings(str(port)), KEY, print, print, print)) as reader:
        reader.start()
        for _ in range(2):
            until(lambda: "No such file" in (reader.problem or ""))
            with closing(Cable()) as cable, control_panel(cable, KEY) as panel:
                port.symlink_to(cable.port)
                assert heard(panel) == CLOSED
                port.unlink()
    gc.collect()
    assert not any(isinstance(each, osdp.PeripheralDevice) for each in gc.get_objects())
