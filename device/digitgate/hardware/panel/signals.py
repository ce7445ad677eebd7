"""What the panel has told the LED and the buzzer to do, played out over time."""

import math
from typing import NamedTuple

from osdp import BuzzerControlCode, LEDColor, TemporaryLEDControlCode, commands

_TICK = 0.1  # seconds; OSDP counts in these
# A door has three lights. The colours that it lacks are neither a yes nor a no.
_COLOURS = {LEDColor.Black: "off", LEDColor.Red: "red", LEDColor.Green: "green"}


class _Blink(NamedTuple):
    since: float
    on: int
    off: int
    ticks: float = math.inf

    def phase(self, now: float) -> bool | None:
        """Whether it is in its "on" part. None once it is over."""
        tick = (now - self.since) / _TICK
        return tick % max(1, self.on + self.off) < self.on if tick < self.ticks else None


class _Light(NamedTuple):
    blink: _Blink
    on: LEDColor = LEDColor.Black
    off: LEDColor = LEDColor.Black


_OVER = _Blink(0, 0, 0, -math.inf)


class Signals:
    def __init__(self) -> None:
        self._temporary = self._permanent = _Light(_OVER)
        self._tone = _OVER

    def set_led(self, command: commands.LED, now: float) -> None:
        if brief := command.temporary:
            ticks = brief.timer_count if brief.control_code == TemporaryLEDControlCode.Set else 0
            self._temporary = _Light(
                _Blink(now, brief.on_count, brief.off_count, ticks), brief.on_color, brief.off_color
            )
        if lasting := command.permanent:
            self._permanent = _Light(
                _Blink(now, lasting.on_count, lasting.off_count), lasting.on_color, lasting.off_color
            )

    def set_buzzer(self, command: commands.Buzzer, now: float) -> None:
        ticks = command.rep_count * (command.on_count + command.off_count) or math.inf
        sounds = command.control_code == BuzzerControlCode.DefaultTone
        self._tone = _Blink(now, command.on_count, command.off_count, ticks) if sounds else _OVER

    def interrupt(self) -> None:
        """Without a panel, nobody could end a tone or a flash."""
        self._temporary, self._tone = _Light(_OVER), _OVER

    def colour(self, now: float) -> str:
        for light in (self._temporary, self._permanent):
            if (phase := light.blink.phase(now)) is not None:
                return _COLOURS.get(light.on if phase else light.off, "amber")
        return "off"

    def sounding(self, now: float) -> bool:
        return bool(self._tone.phase(now))
