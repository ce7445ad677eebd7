"""The pins that the running daemon drives. After a crash these are locked, whatever the config says by then."""

import os
from contextlib import suppress
from pathlib import Path

from digitgate.errors import DigitgateError
from digitgate.files import write_whole
from digitgate.formats import pack, unpack
from digitgate.hardware.settings import PinSettings


def note_wiring(pins: PinSettings) -> None:
    if path := _path():
        with suppress(DigitgateError):  # the config still names them
            write_whole(path, pack(pins))


def recall_wiring() -> PinSettings | None:
    if path := _path():
        with suppress(OSError, DigitgateError):
            return unpack(path.read_bytes(), PinSettings, str(path))
    return None


def _path() -> Path | None:
    folder = os.environ.get("RUNTIME_DIRECTORY")  # systemd's, which lasts until the stop commands have run
    return Path(folder, "pins") if folder else None
