"""The child process that drives a scanner through SANE."""

import os
import socket
import tempfile
from pathlib import Path
from typing import Any

from digitgate.hardware.messages import (
    DeviceError,
    Find,
    FoundScanner,
    Frame,
    OpenScanner,
    Request,
    Scan,
    only_match,
    serve,
    share,
)
from digitgate.hardware.sane_options import configure
from digitgate.hardware.settings import ScannerSettings

CHANNELS = {"gray": 1, "color": 3}


class SaneDriver:
    def __init__(self) -> None:
        self._device: Any = None
        self._shape = 0.0  # the window's height over its width, where the scanner has one

    def answer(self, request: Request) -> object:
        try:
            import _sane
            import sane
        except ImportError as error:
            raise DeviceError(f"SANE is not installed ({error}); install digitgate with its extra 'door'") from error
        try:
            match request:
                case Find(backend):
                    return find(sane, backend)
                case OpenScanner(settings):
                    return self._open(sane, settings)
                case Scan():
                    return self._scan()
        except _sane.error as error:
            raise DeviceError(f"the scanner reports: {error}") from error
        raise NotImplementedError(request)

    def close(self) -> None:
        if self._device:
            self._device.close()

    def _open(self, sane: Any, settings: ScannerSettings) -> str:
        if not settings.backend:
            raise DeviceError("no scanner is configured; set scanner.backend to what `digitgate doctor` finds")
        found = only_match(find(sane, settings.backend), settings.match, f"{settings.backend} scanner")
        self._device = sane.open(found.name)
        self._shape = configure(self._device, settings)
        return str(found)

    def _scan(self) -> Frame:
        self._device.start()
        form, _, (width, promised), depth, line_bytes = self._device.get_parameters()  # exact only once started
        if form not in CHANNELS or depth not in (8, 16):
            raise DeviceError(f"the scanner sends {depth}-bit {form} frames; choose a grey mode in scanner.options")
        # python-sane ignores padding and overruns its buffer when it narrows 16-bit samples. Asked to keep them, it
        # returns the scanner's own bytes, less any tail that is shorter than an unpadded line.
        pixels, *_ = self._device.dev.snap(False, True, None)
        height = len(pixels) // line_bytes
        is_padded = line_bytes > width * CHANNELS[form] * depth // 8
        needed = promised - is_padded if promised > 0 else int(0.95 * self._shape * width)
        if height < max(needed, 1):  # a cancelled or broken scan can end with no error
            raise DeviceError(f"the scanner stopped after {height} lines, before the end of the image")
        return Frame(share(pixels), width, height, line_bytes, CHANNELS[form], depth // 8)


def find(sane: Any, backend: str) -> list[FoundScanner]:
    if backend:
        start_only(sane, backend)
    else:
        sane.init()
    return [FoundScanner(name.partition(":")[0], name, vendor, model) for name, vendor, model, _ in sane.get_devices()]


def start_only(sane: Any, backend: str) -> None:
    """SANE takes its list of backends from the first folder that has one, and their settings from wherever they are."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "dll.conf").write_text(f"{backend}\n")
        Path(folder, "dll.d").mkdir()
        # Named by a descriptor that stays open, so that nobody can put another folder in its place once it is gone.
        # A closing colon stands for SANE's usual folders.
        ours = f"/proc/self/fd/{os.open(folder, os.O_RDONLY)}"
        os.environ["SANE_CONFIG_DIR"] = f"{ours}:{os.environ.get('SANE_CONFIG_DIR', '')}"
        sane.init()


if __name__ == "__main__":
    driver = SaneDriver()
    serve(socket.socket(fileno=0), driver.answer)
    driver.close()
