"""Where a daemon gets its hardware and its time. The demo and the tests hand it others."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from gpiozero import Factory

from digitgate.config import Config
from digitgate.hardware.gpio import GpiodFactory
from digitgate.hardware.reader import ReaderProcess
from digitgate.hardware.scanner import ScannerProcess
from digitgate.runtime.clock import Clock
from digitgate.runtime.journal import Journal, open_journal


@dataclass(frozen=True)
class Devices:
    pin_factory: Callable[[str], Factory] = GpiodFactory  # given the chip's label
    scanner_command: Sequence[str] | None = None  # None is the real driver
    reader_command: Sequence[str] | None = None
    clock: Clock = field(default_factory=Clock)
    journal: Journal = field(default_factory=open_journal)

    def scanner(self, config: Config) -> ScannerProcess:
        return ScannerProcess(config.source, self.scanner_command)

    def reader(self, config: Config) -> ReaderProcess:
        return ReaderProcess(config.reader, self.reader_command)
