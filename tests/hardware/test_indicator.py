from functools import partial

import pytest

from digitgate.access.signals import Signal
from digitgate.hardware.indicator import Indicator, Output

LIGHTS = (Output.GREEN, Output.AMBER, Output.RED)


@pytest.fixture
def levels():
    return {}


@pytest.fixture
def indicator(loop, levels):
    return Indicator({output: partial(levels.__setitem__, output) for output in Output}, loop)


@pytest.fixture
def watch(loop, levels):
    """How many of some outputs are on, in each twentieth of six seconds."""

    def watch(*outputs):
        seen = []
        for _ in range(120):
            loop.advance(0.025)
            seen.append(sum(levels.get(output, 0) for output in outputs))
            loop.advance(0.025)
        return tuple(seen)

    return watch


def test_every_signal_has_one_light_and_a_rhythm_of_its_own(indicator, watch):
    rhythms = set()
    for signal in Signal:
        indicator.show(signal)
        rhythm = watch(*LIGHTS)
        assert max(rhythm[:60]) == max(rhythm[60:]) == 1
        rhythms.add(rhythm)
    assert len(rhythms) == len(Signal)


def test_the_answers_sound_different_and_only_once(indicator, watch):
    sounds = set()
    for sound in [indicator.beep, *(partial(indicator.show, s) for s in (Signal.AGAIN, Signal.GRANTED, Signal.DENIED))]:
        sound()
        heard = watch(Output.BUZZER)
        assert any(heard[:20])
        assert not any(heard[20:])
        sounds.add(heard)
    assert len(sounds) == 4


def test_the_next_signal_does_not_cut_the_beep_short(indicator, levels):
    indicator.beep()
    indicator.show(Signal.SCANNING)
    assert levels[Output.BUZZER]


def test_an_override_holds_until_it_is_handed_back(indicator, watch):
    indicator.override(Output.RED, True)
    indicator.override(Output.GREEN, False)
    indicator.show(Signal.GRANTED)
    assert all(watch(Output.RED))
    assert not any(watch(Output.GREEN))
    indicator.override(Output.RED, None)
    indicator.override(Output.GREEN, None)
    assert all(watch(Output.GREEN))
    assert not any(watch(Output.RED))
