"""The LEDs, buzzer and alarm output: the machine's to set, except while a technician tests one."""

import asyncio

from digitgate.errors import DigitgateError
from digitgate.hardware.indicator import Output
from digitgate.hardware.pins import Pins
from digitgate.hardware.settings import PinSettings
from digitgate.runtime import protocol


class Outputs:
    def __init__(self, pins: Pins, settings: PinSettings) -> None:
        self._pins, self._settings = pins, settings
        self._alarm = False

    def set_alarm(self, on: bool) -> None:
        self._alarm = on
        self._pins.alarm.set(on)

    def pulse(self, name: protocol.Output, seconds: float) -> None:
        if getattr(self._settings, name) is None:
            raise DigitgateError(f"the config has no pin for '{name}'")
        later = asyncio.get_running_loop().call_later
        if name == "alarm":
            self._pins.alarm.set(True)
            later(seconds, lambda: self._pins.alarm.set(self._alarm))
            return
        for output in Output:
            self._pins.indicator.override(output, output == name)
            later(seconds, self._pins.indicator.override, output, None)
