"""The scanner, the reader and the pins, tried for real."""

import re
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from digitgate.biometrics.glass import is_dirty
from digitgate.biometrics.model import Model
from digitgate.biometrics.retry import Reason, Retry
from digitgate.config import Config
from digitgate.errors import DigitgateError
from digitgate.hardware.gpio import GpiodFactory
from digitgate.hardware.settings import ScannerSettings
from digitgate_admin.checks.findings import Finding, failed, ok, warning
from digitgate_admin.checks.fixes import fix_for
from digitgate_admin.checks.host import is_there, read
from digitgate_admin.station.devices import Station

SLOW_SCAN = 5.0  # seconds
BUS_ADDRESS = re.compile(r"(libusb:)?\b[0-9]{3}:[0-9]{3}\b|/dev/video[0-9]+")
MM_PER_INCH = 25.4


def check_scan(station: Station, model: Model | None, config: Config | None) -> Iterator[Finding]:
    """Two scans: the first may include a warm-up, and a frozen scanner shows by repeating it."""
    try:
        first = station.scan()
        started = time.monotonic()
        scan = station.scan()
        seconds = time.monotonic() - started
        if np.array_equal(first, scan) and scan.min() != scan.max():
            raise DigitgateError("the scanner is frozen: it gave the same image twice")
    except DigitgateError as error:
        yield failed("scanner", str(error), fix_for("scanner", str(error)))
        return
    height, width = scan.shape
    found, measured = f"a scan of {width} x {height} took {seconds:.2f} s", {"seconds": seconds}
    if config and config.scanner and (window := config.scanner.window):
        measured["dpi"] = dpi = width / window.width * MM_PER_INCH
        found += f" at {dpi:.0f} dpi"
        if dpi < 0.9 * config.scanner.dpi:
            fix = "keep scanner.window within the glass, or set scanner.dpi to one that 'scanimage -A' lists"
            yield warning("scanner", f"it scans at {dpi:.0f} dpi, not the {config.scanner.dpi} asked for", fix)
    if seconds > SLOW_SCAN:
        fix = "set scanner.window to the part of the glass that fingers cover, with its short side along the carriage"
        yield warning("scanner", f"{found}, for which a hand must keep still", fix, **measured)
    else:
        yield ok("scanner", found, **measured)
    if model:
        started = time.monotonic()
        try:
            model.encode(scan)
        except Retry as retry:
            yield _glass(retry.reason, is_dirty(scan))
        else:
            seconds = time.monotonic() - started
            yield ok("glass", f"a hand lies on it, and was encoded in {seconds * 1000:.0f} ms", seconds=seconds)


def _glass(reason: Reason, dirty: bool) -> Finding:
    if reason is Reason.GLARE:
        return warning("glass", "light shines on it", "fit a hood over the glass")
    if dirty:
        return warning("glass", "it is smudged, or something other than a whole hand lies on it", fix_for("glass", ""))
    return ok("glass", "it is clear")


def check_reader(station: Station) -> Iterator[Finding]:
    try:
        card = station.find_card(0)
    except DigitgateError as error:
        yield failed("reader", str(error), fix_for("reader", str(error)))
    else:
        yield ok("reader", "it answers, and a card lies on it" if card else "it answers")


def check_reader_setup(root: Path) -> Iterator[Finding]:
    for entry in sorted(root.glob("etc/reader.conf.d/*")):
        if re.search(r"^\s*LIBPATH.*vpcd", read(entry), re.MULTILINE):
            found = f"/{entry.relative_to(root)} adds a virtual reader that anyone on the network can put a card on"
            yield failed("reader", found, "sudo apt purge vsmartcard-vpcd")
    if is_there(root / "sys/module/pn533_usb"):
        fix = "put 'blacklist pn533_usb' in /etc/modprobe.d/no-nfc.conf, and reboot"
        yield warning("reader", "the kernel's own NFC driver is loaded, and may take the reader from pcscd", fix)


def check_names(config: Config) -> Iterator[Finding]:
    source = config.source
    name = source.match if isinstance(source, ScannerSettings) else source.device
    if BUS_ADDRESS.search(name):
        fix = "set scanner.match to its model or serial number, or camera.device to its path under /dev/v4l/by-id/"
        yield warning("scanner", f"the config names it {name!r}, which changes when it is replugged", fix)


def check_chip(config: Config) -> Iterator[Finding]:
    """Without claiming a line: only the daemon may drive the relay."""
    if not config.pins.strike:
        return
    try:
        GpiodFactory(config.pins.chip).pin(config.pins.strike.pin)
    except DigitgateError as error:
        yield failed("pins", str(error), fix_for("pins", str(error)))
    else:
        yield ok("pins", f"the chip is there, and has pin {config.pins.strike.pin}")
