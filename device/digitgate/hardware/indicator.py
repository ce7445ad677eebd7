"""The lights and the buzzer. No two signals share a rhythm, so none depends on telling colours apart."""

from asyncio import AbstractEventLoop, TimerHandle
from collections.abc import Callable, Mapping
from enum import StrEnum
from typing import NamedTuple

from digitgate.access.signals import Signal


class Output(StrEnum):
    GREEN = "green"
    AMBER = "amber"
    RED = "red"
    BUZZER = "buzzer"


Rhythm = tuple[float, ...]  # seconds on, seconds off, seconds on, ...


class Pattern(NamedTuple):
    light: Output
    flashes: Rhythm  # repeated; none is a steady light
    beeps: Rhythm  # played once


PATTERNS = {
    Signal.READY: Pattern(Output.GREEN, (0.1, 2.9), ()),
    Signal.PLACE: Pattern(Output.AMBER, (0.5, 0.5), ()),
    Signal.SCANNING: Pattern(Output.AMBER, (0.1, 0.1), ()),
    Signal.AGAIN: Pattern(Output.AMBER, (0.15, 0.15, 0.15, 0.75), (0.15, 0.15, 0.15)),
    Signal.GRANTED: Pattern(Output.GREEN, (), (0.6,)),
    Signal.DENIED: Pattern(Output.RED, (0.1, 0.1, 0.1, 0.1, 0.1, 0.7), (0.1, 0.1, 0.1, 0.1, 0.1)),
    Signal.FAULT: Pattern(Output.RED, (2.0, 0.5), ()),
}
CARD_READ: Rhythm = (0.05,)


class Indicator:
    def __init__(self, outputs: Mapping[Output, Callable[[bool], None]], loop: AbstractEventLoop) -> None:
        self._outputs, self._loop = outputs, loop
        self._levels = dict.fromkeys(Output, False)
        self._overrides: dict[Output, bool | None] = {}
        self._timers: dict[Output, TimerHandle] = {}

    def show(self, signal: Signal) -> None:
        light, flashes, beeps = PATTERNS[signal]
        for other in {Output.GREEN, Output.AMBER, Output.RED} - {light}:
            self._play(other, False)
        self._play(light, True, flashes, repeat=flashes)
        if beeps:
            self._play(Output.BUZZER, True, beeps)

    def beep(self) -> None:
        self._play(Output.BUZZER, True, CARD_READ)

    def override(self, output: Output, on: bool | None) -> None:
        """Hold one output on or off. None hands it back to the pattern."""
        self._overrides[output] = on
        self._drive(output)

    def close(self) -> None:
        self._overrides.clear()
        for output in Output:
            self._play(output, False)
        self._outputs = {}

    def _play(self, output: Output, on: bool, rest: Rhythm = (), repeat: Rhythm = ()) -> None:
        if timer := self._timers.pop(output, None):
            timer.cancel()
        self._levels[output] = on
        self._drive(output)
        if rest and output in self._outputs:
            self._timers[output] = self._loop.call_later(
                rest[0], self._play, output, not on, rest[1:] or repeat, repeat
            )

    def _drive(self, output: Output) -> None:
        if drive := self._outputs.get(output):
            forced = self._overrides.get(output)
            drive(self._levels[output] if forced is None else forced)
