"""A `digitgated` process on the shipped pin driver and, if asked, real SANE and real pcscd."""

import sys
from pathlib import Path

import msgspec

from digitgate_sim.door import VirtualDoor
from tests.testbed.gpio import Board
from tests.testbed.pcsc import PcscReader
from tests.testbed.sane import SaneScanner

DIGITGATED = str(Path(sys.executable).with_name("digitgated"))
ALARM, EXIT, CONTACT, TAMPER, FIRE, PRESENCE = 26, 5, 6, 12, 13, 16
GREEN, AMBER, RED, BUZZER = 22, 23, 24, 25
INPUTS = {"exit_button": EXIT, "door_contact": CONTACT, "tamper": TAMPER, "fire": FIRE, "presence": PRESENCE}


class RealDoor(VirtualDoor):
    """Every input is wired, and is active while its contact is closed. Only with `real=False` can the clock be set."""

    def __init__(self, folder, name="front", keys=None, config=None, real=True):
        self.real = real
        super().__init__(folder, name, keys, config)

    def press(self, pin):
        """Close a contact until the door has noticed, then open it again."""
        self.set_input(pin, True)
        self.set_input(pin, False)

    def _set_contact(self, pin, closed):
        (self.board.close_contact if closed else self.board.open_contact)(pin)

    def history(self, pin):
        return self.board.history(pin)

    def _attach(self):
        self.board = self._open.enter_context(Board())
        self.env |= self.board.env
        wiring = {name: {"pin": pin, "active_when": "closed"} for name, pin in INPUTS.items()}
        self.configure({"pins": {"alarm": ALARM, "debounce": 0.01, **wiring}})
        if not self.real:
            super()._attach()
            return
        self.glass = self._open.enter_context(SaneScanner())
        self.pad = self._open.enter_context(PcscReader())
        self.env |= self.glass.env | self.pad.env
        devices = {"scanner": self.glass.settings, "reader": self.pad.settings}
        self.configure(msgspec.to_builtins(devices))

    def _workbench(self):
        return msgspec.structs.replace(super()._workbench(), pins=None)

    def _command(self):
        return [DIGITGATED] if self.real else super()._command()
