"""Joins the door to an access panel, which decides, and which has the LEDs whenever no holder needs them."""

import asyncio
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from digitgate.access.reports import Outcome, Report
from digitgate.access.signals import Input, Signal
from digitgate.errors import DigitgateError
from digitgate.hardware.indicator import Indicator, Output
from digitgate.hardware.panel.key import read_key
from digitgate.hardware.panel.reader import Panel
from digitgate.hardware.panel.settings import PanelSettings
from digitgate.runtime.door import Door

LEDS = {"green": Output.GREEN, "amber": Output.AMBER, "red": Output.RED}


def _on_loop(loop: asyncio.AbstractEventLoop, callback: Callable[[Any], None]) -> Callable[[Any], None]:
    def from_thread(value: object) -> None:
        loop.call_soon_threadsafe(callback, value)

    return from_thread


class PanelService:
    def __init__(self, door: Door, settings: PanelSettings, key_file: Path, indicator: Indicator) -> None:
        self._door, self._indicator = door, indicator
        self._colour = "off"
        on_loop = partial(_on_loop, asyncio.get_running_loop())
        fault = partial(door.set_fault, "panel")
        self._panel = Panel(settings, read_key(key_file), on_loop(self._led), on_loop(self._buzz), on_loop(fault))
        fault(self._panel.problem)
        self.set_tamper(Input.TAMPER in door.state.inputs)
        self._panel.start()

    def set_tamper(self, active: bool) -> None:
        self._panel.set_tamper(active)

    def close(self) -> None:
        self._panel.close()

    def send(self, number: int) -> None:
        try:
            self._panel.send_credential(number)
        except DigitgateError as error:  # the panel went offline a moment ago
            self._door.report(Report(Outcome.WARNING, "panel", detail=f"a holder's number was not sent: {error}"))

    def show(self) -> None:
        panels_turn = self._door.state.showing is Signal.READY
        for colour, output in LEDS.items():
            self._indicator.override(output, colour == self._colour if panels_turn else None)

    def _led(self, colour: str) -> None:
        self._colour = colour
        self.show()

    def _buzz(self, on: bool) -> None:
        self._indicator.override(Output.BUZZER, on or None)
