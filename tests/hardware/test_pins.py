"""The shipped pin driver, on a stand-in gpiod that records every level."""

import subprocess
import sys
from contextlib import closing
from functools import partial

import msgspec
import pytest
from gpiozero.pins.mock import MockFactory
from hypothesis import given
from hypothesis import strategies as st

from digitgate.access.signals import Input, Signal
from digitgate.hardware.child import DeviceError
from digitgate.hardware.gpio import GpiodFactory, list_chips
from digitgate.hardware.pins import force_locked, open_pins
from digitgate.hardware.settings import InputPin, PinSettings, StrikePin
from tests.hardware.conftest import SteppedLoop
from tests.testbed.gpio import STANDIN, Board
from tests.testbed.waiting import wait_for

STRIKE, GREEN, ALARM, BUTTON, FIRE = 17, 5, 6, 23, 24
POLARITIES = pytest.mark.parametrize(("unlocks_when", "locked"), [("high", 0), ("low", 1)])
KILLED_WHILE_UNLOCKED = """
import asyncio, os, signal, sys, msgspec
from digitgate.hardware.gpio import GpiodFactory
from digitgate.hardware.pins import PinSettings, open_pins
pins = open_pins(msgspec.json.decode(sys.argv[1], type=PinSettings), GpiodFactory(), asyncio.new_event_loop(), print)
pins.strike.unlock_for(5)
os.kill(os.getpid(), signal.SIGKILL)
"""


def wiring(unlocks_when="high"):
    inputs = {"exit_button": InputPin(BUTTON, "closed"), "fire": InputPin(FIRE, "open")}
    return PinSettings(strike=StrikePin(STRIKE, unlocks_when), green=GREEN, alarm=ALARM, **inputs)


@pytest.fixture
def board(use, monkeypatch):
    def forget_gpiod():
        for name in [name for name in sys.modules if name.partition(".")[0] == "gpiod"]:
            del sys.modules[name]

    forget_gpiod()
    monkeypatch.syspath_prepend(STANDIN)
    with use(Board(number=4)) as board:
        yield board
    forget_gpiod()


def levels(board, pin):
    return [level for _, level in board.history(pin)]


@POLARITIES
def test_the_relay_never_shows_the_unlock_level_at_start_stop_or_forced_lock(board, loop, unlocks_when, locked):
    for _ in range(2):
        open_pins(wiring(unlocks_when), GpiodFactory(), loop, print).close()
        force_locked(wiring(unlocks_when), GpiodFactory())
    assert levels(board, STRIKE) == [locked]


@POLARITIES
def test_closing_locks_and_nothing_moves_afterwards(board, loop, unlocks_when, locked):
    pins = open_pins(wiring(unlocks_when), GpiodFactory(), loop, print)
    pins.strike.unlock_for(5)
    pins.alarm.set(True)
    pins.indicator.show(Signal.READY)
    pins.close()
    pins.strike.unlock_for(5)
    pins.indicator.show(Signal.GRANTED)
    loop.advance(10)
    assert levels(board, STRIKE) == [locked, 1 - locked, locked]
    assert levels(board, ALARM) == levels(board, GREEN) == [0, 1, 0]


@POLARITIES
def test_a_line_left_driven_by_a_killed_process_is_forced_locked(board, unlocks_when, locked):
    settings = wiring(unlocks_when)
    subprocess.run([sys.executable, "-c", KILLED_WHILE_UNLOCKED, msgspec.json.encode(settings)])
    assert levels(board, STRIKE) == [locked, 1 - locked]
    force_locked(settings, GpiodFactory())
    assert board.level(STRIKE) == locked


@given(st.lists(st.tuples(st.integers(-1, 10), st.integers(0, 12)), max_size=12))
def test_each_release_replaces_the_last_and_ends_on_time(releases):
    factory = MockFactory()
    with closing(SteppedLoop()) as loop, closing(open_pins(wiring(), factory, loop, lambda *_: None)) as pins:
        for seconds, wait in releases:
            pins.strike.unlock_for(seconds)
            loop.advance(wait)
            assert factory.pin(STRIKE).state == (wait < seconds) == (not pins.strike.is_locked)


def test_inputs_report_their_level_at_the_start_and_each_change(board, loop):
    reports = []

    def has_reported(count):
        loop.advance(1)
        return len(reports) >= count

    with closing(open_pins(wiring(), GpiodFactory(), loop, lambda *report: reports.append(report))):
        loop.advance(1)
        assert sorted(reports) == [(Input.EXIT_BUTTON, False), (Input.FIRE, True)]
        for count, change in enumerate(
            [(board.close_contact, FIRE), (board.close_contact, BUTTON), (board.open_contact, BUTTON)], 3
        ):
            change[0](change[1])
            wait_for(partial(has_reported, count))
    assert reports[2:] == [(Input.FIRE, False), (Input.EXIT_BUTTON, True), (Input.EXIT_BUTTON, False)]


def test_a_bouncing_contact_is_one_press_and_a_spike_is_none(loop):
    factory, reports = MockFactory(), []
    with closing(open_pins(wiring(), factory, loop, lambda *report: reports.append(report))):
        button = factory.pin(BUTTON)
        for edges, expected in [(0, None), (2, []), (40, []), (41, [(Input.EXIT_BUTTON, True)])]:
            reports.clear()
            for edge in range(edges):
                button.drive_high() if edge % 2 else button.drive_low()
                loop.advance(0.02)
            loop.advance(1)
            assert expected in (None, reports)


def test_the_chip_is_found_by_its_label_whatever_its_number(board, loop):
    board.add_chip("raspberrypi-exp-gpio", 0)
    assert [(chip.path, chip.label) for chip in list_chips()][1] == ("/dev/gpiochip4", board.label)
    force_locked(wiring("low"), GpiodFactory(board.label))
    assert board.level(STRIKE) == 1
    with pytest.raises(DeviceError, match=r"labelled pinctrl-rp1; set pins.chip .found: raspberrypi-exp-gpio, pinctrl"):
        open_pins(wiring(), GpiodFactory("pinctrl-rp1"), loop, print)


def test_a_busy_or_missing_pin_is_named_and_the_others_are_given_back(board, loop):
    with closing(open_pins(PinSettings(red=FIRE), GpiodFactory(), loop, print)):
        with pytest.raises(DeviceError, match="pin 24: Device or resource busy"):
            open_pins(wiring(), GpiodFactory(), loop, print)
        with pytest.raises(DeviceError, match="no pin 99"):
            open_pins(PinSettings(green=GREEN, red=99), GpiodFactory(), loop, print)
    open_pins(wiring(), GpiodFactory(), loop, print).close()


def test_two_things_on_one_pin_are_refused():
    with pytest.raises(msgspec.ValidationError, match="strike and buzzer are both on pin 17"):
        msgspec.convert({"strike": {"pin": 17, "unlocks_when": "high"}, "buzzer": 17}, PinSettings)
