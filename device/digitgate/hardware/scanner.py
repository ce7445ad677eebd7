"""A flatbed scanner or a camera, as the daemon and the desk use it."""

import mmap
import os
from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from digitgate.hardware.child import DeviceError, Driver, driver_command
from digitgate.hardware.messages import Find, FoundScanner, Frame, OpenCamera, OpenScanner, Scan
from digitgate.hardware.settings import CameraSettings, ScannerSettings

SANE = driver_command("digitgate.hardware.sane_driver")
CAMERA = driver_command("digitgate.hardware.camera_driver")
SEARCH_TIME = 60  # seconds for every backend of a machine to look for devices


class ScannerProcess(Driver):
    def __init__(self, settings: ScannerSettings | CameraSettings, command: Sequence[str] | None = None) -> None:
        if isinstance(settings, CameraSettings):
            super().__init__(command or CAMERA, "camera", settings.timeout, OpenCamera(settings))
        else:
            super().__init__(command or SANE, "scanner", settings.timeout, OpenScanner(settings))

    def scan(self) -> NDArray[np.uint8]:
        return grey(self.ask(Scan(), Frame))


def list_scanners(backend: str = "") -> list[FoundScanner]:
    with Driver(SANE, "scanner", SEARCH_TIME) as driver:
        return driver.ask(Find(backend), list[FoundScanner])


def grey(frame: Frame) -> NDArray[np.uint8]:
    """The usual frame, 8-bit grey without padding, is used where it lies."""
    try:
        memory = mmap.mmap(
            frame.memfd, frame.height * frame.line_bytes, mmap.MAP_SHARED | mmap.MAP_POPULATE, mmap.PROT_READ
        )
    except (OSError, ValueError) as error:
        raise DeviceError(f"cannot take the scan from its driver: {error}") from error
    finally:
        os.close(frame.memfd)
    lines = np.frombuffer(memory, f"=u{frame.sample_bytes}").reshape(frame.height, -1)
    samples = lines[:, : frame.width * frame.channels]
    pixels = np.ascontiguousarray(samples >> 8 if frame.sample_bytes == 2 else samples, np.uint8)
    if frame.channels == 1:
        return pixels
    return np.asarray(cv2.cvtColor(pixels.reshape(frame.height, frame.width, 3), cv2.COLOR_RGB2GRAY), np.uint8)
