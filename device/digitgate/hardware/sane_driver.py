"""The child process that drives a scanner through SANE."""

import os
import select
import socket
import sys
import tempfile
import time
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, NoReturn

from msgspec import json

from digitgate.hardware.child import driver_command
from digitgate.hardware.messages import (
    DeviceError,
    Find,
    FoundScanner,
    Frame,
    OpenScanner,
    Request,
    Scan,
    only_match,
    report_progress,
    serve,
    sharing,
)
from digitgate.hardware.sane_options import configure
from digitgate.hardware.settings import ScannerSettings

CHANNELS = {"gray": 1, "color": 3}
# These fetch every page that a scanner offers, and serve the spare ones as the next scans: the last holder's hand.
# sane_cancel does not drop them, and sane_close can deadlock, so each scan gets a fresh process.
QUEUEING = ("airscan",)
JOB_END = 1.0  # seconds that such a backend is given to end its job, unless the next scan is wanted sooner
PROGRESS_EVERY = 0.25  # seconds


class SaneDriver:
    def __init__(self, parent: socket.socket) -> None:
        self._parent, self._reported_at = parent, 0.0
        self.settings = ScannerSettings()
        self.is_spent = False
        self._device: Any = None
        self._shape = 0.0  # the window's height over its width, where the scanner has one

    def answer(self, request: Request) -> object:
        try:
            import _sane
        except ImportError as error:
            raise DeviceError(f"SANE is not installed ({error}); install digitgate with its extra 'door'") from error
        try:
            match request:
                case Find(backend):
                    return find(backend)
                case OpenScanner(settings):
                    self.settings = settings
                    return self._open()
                case Scan():
                    return self._scan()
        except _sane.error as error:
            raise DeviceError(f"the scanner reports: {error}") from error
        raise NotImplementedError(request)

    def close(self) -> None:
        if self._device:
            self._device.close()

    def _open(self) -> str:
        backend = self.settings.backend
        if not backend:
            raise DeviceError("no scanner is configured; set scanner.backend to what `digitgate doctor` finds")
        found = only_match(find(backend), self.settings.match, f"{backend} scanner")
        device = started(backend).open(found.name)
        self._shape = configure(device, self.settings)
        self._device = device
        return str(found)

    def _scan(self) -> Frame:
        if not self._device:
            self._open()
        self.is_spent = self.settings.backend in QUEUEING
        self._device.start()
        form, _, (width, promised), depth, line_bytes = self._device.get_parameters()  # exact only once started
        if form not in CHANNELS or depth not in (8, 16):
            raise DeviceError(f"the scanner sends {depth}-bit {form} frames; choose a grey mode in scanner.options")
        # python-sane ignores padding and overruns its buffer when it narrows 16-bit samples. Asked to keep them, it
        # returns the scanner's own bytes, less any tail that is shorter than an unpadded line.
        with sharing(max(promised, 0) * line_bytes) as share:
            pixels, *_ = self._device.dev.snap(False, True, self._line_arrived)
            height = len(pixels) // line_bytes
            is_padded = line_bytes > width * CHANNELS[form] * depth // 8
            needed = promised - is_padded if promised > 0 else int(0.95 * self._shape * width)
            if height < max(needed, 1):  # a cancelled or broken scan can end with no error
                raise DeviceError(f"the scanner stopped after {height} lines, before the end of the image")
            return Frame(share(pixels), width, height, line_bytes, CHANNELS[form], depth // 8)

    def _line_arrived(self, line: int, lines: int) -> None:
        if (now := time.monotonic()) >= self._reported_at + PROGRESS_EVERY:
            self._reported_at = now
            report_progress(self._parent)


def find(backend: str) -> list[FoundScanner]:
    devices = started(backend).get_devices()
    return [FoundScanner(name.partition(":")[0], name, vendor, model) for name, vendor, model, _ in devices]


@cache
def started(backend: str) -> Any:
    """SANE takes its list of backends from the first folder that has one, and their settings from wherever they are."""
    import sane

    with tempfile.TemporaryDirectory() as folder:
        if backend:
            Path(folder, "dll.conf").write_text(f"{backend}\n")
            Path(folder, "dll.d").mkdir()
            # Named by a descriptor that stays open, so that nobody can put another folder in its place once it is
            # gone. A closing colon stands for SANE's usual folders. putenv leaves os.environ as it was for `renew`.
            ours = f"/proc/self/fd/{os.open(folder, os.O_RDONLY)}"
            os.putenv("SANE_CONFIG_DIR", f"{ours}:{os.environ.get('SANE_CONFIG_DIR', '')}")
        sane.init()
    return sane


def renew(parent: socket.socket, settings: ScannerSettings) -> NoReturn:
    """Become a fresh driver, which opens the device again at once. The parent notices nothing."""
    if select.select([parent], [], [], JOB_END)[0] and not parent.recv(1, socket.MSG_PEEK):
        os._exit(0)  # the parent has hung up
    for descriptor in (int(path.name) for path in Path("/proc/self/fd").iterdir()):
        with suppress(OSError):
            os.set_inheritable(descriptor, descriptor <= 2)
    os.execve(sys.executable, [*driver_command(__spec__.name), json.encode(settings).decode()], os.environ)


def main() -> None:
    parent = socket.socket(fileno=0)
    driver = SaneDriver(parent)
    if sys.argv[1:]:
        with suppress(DeviceError):  # the next scan tries again, and says why not
            driver.answer(OpenScanner(json.decode(sys.argv[1], type=ScannerSettings)))
    serve(parent, driver.answer, until=lambda: driver.is_spent)
    if driver.is_spent:
        renew(parent, driver.settings)
    driver.close()


if __name__ == "__main__":
    main()
