"""Joins the door to an access panel, which decides, and which has the LEDs whenever no holder needs them."""

import asyncio
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from digitgate.access.reports import Outcome, Refusal, Report
from digitgate.access.signals import Input, Signal
from digitgate.errors import DigitgateError
from digitgate.hardware.indicator import Indicator, Output
from digitgate.hardware.panel.key import read_key
from digitgate.hardware.panel.reader import Panel
from digitgate.hardware.panel.settings import PanelSettings
from digitgate.runtime.door import Door

OFFLINE = "no secure channel with the access panel: check its wiring, address and key"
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
        self._panel = Panel(
            settings, read_key(key_file), on_loop(self._led), on_loop(self._buzz), on_loop(self._online)
        )
        self._online(False)
        self.set_tamper(Input.TAMPER in door.state.inputs)
        self._panel.start()

    def set_tamper(self, active: bool) -> None:
        self._panel.set_tamper(active)

    def close(self) -> None:
        self._panel.close()

    def send(self, number: int) -> None:
        try:
            self._panel.send_credential(number)
        except DigitgateError as error:
            self._door.report(Report(Outcome.DENIED, Refusal.FAULT, detail=str(error)))

    def show(self) -> None:
        panels_turn = self._door.state.showing is Signal.READY
        for colour, output in LEDS.items():
            self._indicator.override(output, colour == self._colour if panels_turn else None)

    def _led(self, colour: str) -> None:
        self._colour = colour
        self.show()

    def _buzz(self, on: bool) -> None:
        self._indicator.override(Output.BUZZER, on or None)

    def _online(self, online: bool) -> None:
        self._door.set_fault("panel", None if online else OFFLINE)
