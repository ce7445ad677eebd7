"""Against libosdp's own control panel, on a pseudo-terminal."""

import binascii
import gc
import os
import random
import select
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
from tests.testbed.waiting import wait_for

KEY = bytes(range(16))
PATIENCE = 30
POLL, GREEN, RAW = b"\x60", bytes.fromhex("69 0000 00000000000000 0101000202"), b"\x50"
CLOSED, OPEN = (events.Status(type=StatusReportType.Local, report=bytes([tamper, 0])) for tamper in (0, 1))


@pytest.fixture
def cable():
    with closing(Cable()) as cable:
        yield cable


@pytest.fixture
def door(cable, tmp_path):
    door = SimpleNamespace(led=[], buzzer=[], online=[], port=tmp_path / "tty")
    door.port.symlink_to(cable.port)
    door.settings = PanelSettings(str(door.port), facility=42)
    door.reader = Panel(door.settings, KEY, door.led.append, door.buzzer.append, lambda p: door.online.append(not p))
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


def settle(cable, panel):
    """With the panel's lock held: it takes the answer to its last poll, and the next one is not sent."""
    cable.cut, polls = True, len(cable.said)
    wait_for(lambda: panel.ctx.refresh() or len(cable.said) > polls)
    cable.cut = False
    return cable.said[-1]


def ask(cable, frame, patience=PATIENCE):
    cable.write(frame)
    select.select([cable.near], [], [], patience)
    return cable.read(1000).lstrip(b"\xff")


def in_clear(command, sequence):
    frame = bytes([0x53, 0, len(command) + 7, 0, 4 | sequence]) + command
    return b"\xff" + frame + binascii.crc_hqx(frame, 0x1D0F).to_bytes(2, "little")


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


@pytest.mark.parametrize("key", [bytes(range(1, 17)), None], ids=["wrong", "none"])
def test_a_panel_with_a_wrong_key_or_none_gets_nothing(cable, door, key, capfd):
    with control_panel(cable, key) as panel:
        wait_for(lambda: cable.was_refused)
        door.reader.set_tamper(True)
        with pytest.raises(PanelOffline):
            door.reader.send_credential(1)
        assert panel.get_event(0, 0.5) is None
    assert door.online == []
    assert not capfd.readouterr().err


@pytest.mark.parametrize("sequence", range(4))
@pytest.mark.parametrize("command", [POLL, GREEN], ids=["poll", "led"])
def test_a_command_in_clear_during_a_session_gets_no_credential_and_works_no_light(
    cable, door, panel, command, sequence
):
    with panel.lock:
        settle(cable, panel)
        door.reader.send_credential(54321)
        wait_for(lambda: door.reader._submitted)
        reply = ask(cable, in_clear(command, sequence))
    assert reply[5:6] != RAW
    assert card(door, 54321).data not in reply
    assert door.led == []


def test_a_credential_offered_while_offline_is_not_kept(cable, door):
    with pytest.raises(PanelOffline):
        door.reader.send_credential(1)
    with control_panel(cable, KEY) as panel:
        assert heard(panel) == CLOSED
        door.reader.send_credential(2)
        assert heard(panel) == card(door, 2)


def test_a_credential_that_is_not_collected_in_time_is_dropped(cable, door, panel):
    with panel.lock:  # the panel stalls, and will carry on in the same session
        settle(cable, panel)
        door.reader.send_credential(1)
        wait_for(lambda: door.online == [True, False])
    assert heard(panel) == CLOSED
    door.reader.send_credential(2)
    assert heard(panel) == card(door, 2)
    assert door.online == [True, False, True]


def test_a_reply_that_the_panel_missed_is_repeated_but_not_late(cable, door, panel):
    with panel.lock:
        poll = settle(cable, panel)
        door.reader.send_credential(1)
        wait_for(lambda: door.reader._submitted)
        assert ask(cable, poll) == ask(cable, poll) != b""
        time.sleep(CREDENTIAL_LIFE)
        assert ask(cable, poll, 0.4) == b""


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
    wait_for(lambda: (door.led, door.buzzer) == (["green"], [True]))
    cable.cut = True
    wait_for(lambda: (door.led, door.buzzer, door.online) == (["green", "off"], [True, False], [True, False]))


@pytest.mark.parametrize("change", [commands.Keyset(data=b"k" * 16), commands.Comset(address=5, baud_rate=9600)])
def test_the_panel_cannot_change_the_key_or_the_address(cable, door, change):
    results = []
    with control_panel(cable, KEY) as panel:
        assert heard(panel) == CLOSED
        panel.set_command_completion_handler(lambda *result: results.append(result[-1]))
        panel.submit_command(0, change)
        wait_for(lambda: results == [osdp.CompletionStatus.Failed])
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
    def devices():
        gc.collect()
        return sum(type(each) is osdp.PeripheralDevice for each in gc.get_objects())

    port, before = tmp_path / "usb", devices()
    with closing(Panel(PanelSettings(str(port)), KEY, print, print, print)) as reader:
        reader.start()
        for _ in range(2):
            wait_for(lambda: "No such file" in (reader.problem or ""))
            with closing(Cable()) as cable, control_panel(cable, KEY) as panel:
                port.symlink_to(cable.port)
                assert heard(panel) == CLOSED
                port.unlink()
    assert devices() <= before
