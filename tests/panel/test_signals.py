from osdp import BuzzerControlCode, LEDColor, TemporaryLEDControlCode
from osdp.commands import LED, Buzzer, PermanentLEDParams, TemporaryLEDParams

from digitgate.hardware.panel.signals import Signals

MOMENTS = [0.05 + tenth / 10 for tenth in range(7)]
STEADY_RED = PermanentLEDParams(on_count=1, on_color=LEDColor.Red)
FLASH = TemporaryLEDParams(on_count=2, off_count=1, on_color=LEDColor.Green, timer_count=5)


def test_a_flash_gives_way_to_the_permanent_colour():
    signals = Signals()
    signals.set_led(LED(temporary=FLASH, permanent=STEADY_RED), 0)
    assert [signals.colour(now) for now in MOMENTS] == ["green", "green", "off", "green", "green", "red", "red"]


def test_a_flash_can_be_cancelled():
    signals = Signals()
    signals.set_led(LED(temporary=FLASH, permanent=STEADY_RED), 0)
    signals.set_led(LED(temporary=TemporaryLEDParams(control_code=TemporaryLEDControlCode.Cancel, timer_count=9)), 0)
    assert signals.colour(0.05) == "red"


def test_a_colour_that_the_door_lacks_is_amber():
    signals = Signals()
    signals.set_led(LED(permanent=PermanentLEDParams(on_count=1, on_color=LEDColor.Blue)), 0)
    assert signals.colour(1) == "amber"


def test_beeps_are_counted():
    signals = Signals()
    signals.set_buzzer(Buzzer(on_count=1, off_count=2, rep_count=2), 0)
    assert [signals.sounding(now) for now in MOMENTS] == [True, False, False, True, False, False, False]


def test_an_endless_tone_lasts_until_it_is_switched_off():
    signals = Signals()
    signals.set_buzzer(Buzzer(on_count=1), 0)
    assert signals.sounding(1e6)
    signals.set_buzzer(Buzzer(control_code=BuzzerControlCode.Off, on_count=1), 1e6)
    assert not signals.sounding(1e6)
