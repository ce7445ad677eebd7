"""The scanner and reader: borrowed from the running daemon or, at a desk, the machine's own."""

import time
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from typing import TypeVar

import click
import numpy as np
from msgspec.structs import replace

from digitgate.biometrics.arrays import Grey
from digitgate.card.link import CardGone, Link
from digitgate.config import DEFAULT_CONFIG, load_config
from digitgate.errors import DigitgateError
from digitgate.hardware.reader import ReaderProcess, list_readers
from digitgate.hardware.scanner import ScannerProcess, list_scanners
from digitgate.hardware.settings import ReaderSettings, ScannerSettings
from digitgate.runtime.protocol import LONGEST_LOAN, Borrow, FindCard, Picture, Request, TakeScan, Transmit
from digitgate_admin.cli.device_options import Devices
from digitgate_admin.control import PATIENCE, DoorConnection, DoorRefused, DoorUnreachable, running_daemon
from digitgate_admin.setup.starting_config import is_configured
from digitgate_admin.station.choosing import choose

T = TypeVar("T")
SLOWEST_DEVICE = 130  # seconds: the longest timeout that a config may set, and a driver's start


class NoCard(DigitgateError):
    pass


class Station(ABC):
    @abstractmethod
    def scan(self) -> Grey: ...

    @abstractmethod
    def find_card(self, seconds: float) -> Link | None:
        """The card that lies on the reader, or else the next one."""

    def wait_for_card(self, seconds: float = 60) -> Link:
        if card := self.find_card(0):
            return card
        click.echo("Lay the card on the reader, and leave it there.", err=True)
        if card := self.find_card(seconds):
            return card
        raise NoCard(f"no card came to the reader in {seconds:g} s")


class Loan(Station):
    """The daemon takes its devices back when the connection closes, however this process ends."""

    def __init__(self, door: DoorConnection, seconds: float) -> None:
        self._door, self._seconds = door, seconds
        self._ends = time.monotonic() + seconds
        door.tell(Borrow(seconds))

    def scan(self) -> Grey:
        picture = self._ask(TakeScan(), Picture, SLOWEST_DEVICE)
        return np.frombuffer(picture.pixels, np.uint8).reshape(picture.height, picture.width)

    def find_card(self, seconds: float) -> Link | None:
        return self if self._ask(FindCard(seconds), bool, seconds) else None

    def transmit(self, apdu: bytes) -> bytes:
        if reply := self._ask(Transmit(apdu), bytes, SLOWEST_DEVICE):
            return reply
        raise CardGone("the card was taken away too soon")

    def _ask(self, request: Request, answer: type[T], waiting: float) -> T:
        try:
            return self._door.ask(request, answer, waiting + PATIENCE)
        except (DoorRefused, DoorUnreachable) as error:
            if time.monotonic() < self._ends:
                raise
            raise DigitgateError(
                f"the door took its scanner and reader back after {self._seconds:g} s: run the command again"
            ) from error


class Desk(Station):
    """Each device is opened at its first use, so that work on a card needs no scanner."""

    def __init__(self, devices: Devices, closing: ExitStack) -> None:
        path = devices.config or (DEFAULT_CONFIG if is_configured() else None)
        self._config = load_config(path) if path else None
        self._devices, self._closing = devices, closing

    def scan(self) -> Grey:
        return self._scanner.scan()

    def find_card(self, seconds: float) -> Link | None:
        return self._reader if self._reader.take_card(seconds) else None

    @cached_property
    def _scanner(self) -> ScannerProcess:
        settings = self._config.source if self._config else ScannerSettings()
        named = self._devices.scanner
        if isinstance(settings, ScannerSettings) and (named or not settings.backend):
            click.echo("Looking for a scanner...", err=True)
            found = choose(list_scanners(), named, "scanner", "--scanner")
            settings = replace(settings, backend=found.backend, match=found.name)
        return self._closing.enter_context(ScannerProcess(settings))

    @cached_property
    def _reader(self) -> ReaderProcess:
        settings = self._config.reader if self._config else ReaderSettings()
        if self._devices.reader or not settings.match:
            found = choose(list_readers(), self._devices.reader, "card reader", "--reader")
            settings = replace(settings, match=found)
        return self._closing.enter_context(ReaderProcess(settings))


@contextmanager
def open_station(devices: Devices, seconds: float = LONGEST_LOAN) -> Iterator[Station]:
    with ExitStack() as closing:
        if door := None if any(devices) else running_daemon():
            yield Loan(closing.enter_context(door), seconds)
        else:
            yield Desk(devices, closing)
