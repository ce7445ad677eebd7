"""A gpiozero pin factory on the kernel's GPIO character device.

gpiozero's own factories make a line an output first and set its level afterwards, which clicks an active-low relay.
"""

import os
import select
import threading
import time
from collections.abc import Callable
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any

from gpiozero import Factory, Pin
from msgspec import Struct

from digitgate.hardware.messages import DeviceError

HEADER_LABELS = ("pinctrl-rp1", "pinctrl-bcm2711", "pinctrl-bcm2835")  # Raspberry Pi 5, 4, and earlier
CHIP_NUMBERS = range(64)


class FoundChip(Struct, frozen=True):
    path: str
    label: str
    lines: int


def load_gpiod() -> ModuleType:
    try:
        import gpiod
    except ImportError as error:
        raise DeviceError("gpiod is not installed; install digitgate with its extra 'door'") from error
    return gpiod


def list_chips() -> list[FoundChip]:
    gpiod = load_gpiod()
    paths = (f"/dev/gpiochip{number}" for number in CHIP_NUMBERS)
    chips = []
    for path in filter(gpiod.is_gpiochip_device, paths):
        if Path(path).is_symlink():  # a Pi 5 keeps its old number as a link
            continue
        try:
            with gpiod.Chip(path) as chip:
                info = chip.get_info()
        except OSError as error:
            raise DeviceError(f"cannot open {path}: {error.strerror}; is this user in the group gpio?") from error
        chips.append(FoundChip(path, info.label, info.num_lines))
    return chips


class GpiodFactory(Factory):  # type: ignore[misc]
    def __init__(self, label: str = "") -> None:
        super().__init__()
        self._labels = (label,) if label else HEADER_LABELS

    def pin(self, name: int) -> "GpiodPin":
        chips = list_chips()
        chip = next((chip for chip in chips if chip.label in self._labels), None)
        if not chip:
            found = ", ".join(chip.label for chip in chips) or "none"
            raise DeviceError(f"no GPIO chip is labelled {' or '.join(self._labels)}; set pins.chip (found: {found})")
        if name >= chip.lines:
            raise DeviceError(f"there is no pin {name}: {chip.label} has pins 0 to {chip.lines - 1}")
        return GpiodPin(chip.path, name)

    def reserve_pins(self, requester: object, *names: int) -> None:
        """The kernel does this, and across processes."""

    def release_pins(self, reserver: object, *names: int) -> None:
        pass


class GpiodPin(Pin):  # type: ignore[misc]
    """Either an output, or an input that is pulled up and reports both edges: a door needs no other kind."""

    def __init__(self, chip: str, number: int) -> None:
        self._gpiod, self._chip, self._number = load_gpiod(), chip, number
        self._request: Any = None
        self._watcher: tuple[threading.Thread, int] | None = None

    def output_with_state(self, state: bool) -> None:
        line = self._gpiod.line
        self._claim(direction=line.Direction.OUTPUT, output_value=line.Value(int(state)))

    def _set_function(self, value: str) -> None:
        line = self._gpiod.line
        self._claim(direction=line.Direction.INPUT, bias=line.Bias.PULL_UP, edge_detection=line.Edge.BOTH)

    def _claim(self, **settings: object) -> None:
        config = {self._number: self._gpiod.LineSettings(**settings)}
        try:
            self._request = self._gpiod.request_lines(self._chip, config, consumer="digitgate")
        except OSError as error:
            raise DeviceError(
                f"cannot use pin {self._number}: {error.strerror}; `gpioinfo` shows who has it"
            ) from error

    def _get_info(self) -> SimpleNamespace:
        return SimpleNamespace(name=self._number)

    def _get_pull(self) -> str:
        return "up"

    def _get_state(self) -> bool:
        return bool(self._request.get_value(self._number).value)

    def _set_state(self, value: bool) -> None:
        self._request.set_value(self._number, self._gpiod.line.Value(int(value)))

    def _set_edges(self, value: str) -> None:
        pass

    def _set_when_changed(self, value: Callable[[float, bool], None]) -> None:
        stop = os.eventfd(0)
        self._watcher = threading.Thread(target=self._watch, args=(value, stop), daemon=True), stop
        self._watcher[0].start()

    def _watch(self, changed: Callable[[float, bool], None], stop: int) -> None:
        events = select.poll()
        events.register(self._request.fd, select.POLLIN)
        events.register(stop, select.POLLIN)
        while stop not in dict(events.poll()):
            self._request.read_edge_events()
            changed(time.monotonic(), self._get_state())

    def close(self) -> None:
        """An output is left at its level, never turned into an input on the way out."""
        if self._watcher:
            (thread, stop), self._watcher = self._watcher, None
            os.eventfd_write(stop, 1)
            thread.join()
            os.close(stop)
        if self._request:
            self._request.release()
