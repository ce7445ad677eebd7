"""A scanner, or a camera, that exists only in memory."""

import socket
import time
from collections.abc import Callable
from functools import partial

from digitgate.hardware.messages import DeviceError, Frame, Request, Scan, report_progress, sharing
from digitgate_sim.faults import Fault
from digitgate_sim.glass import Glass
from digitgate_sim.host import VirtualDevice

CARRIAGE = 3.0  # seconds for a flatbed to pass under four fingers; an estimate
BAND = 0.25  # seconds of its travel between two reports of progress


class VirtualScanner(Glass, VirtualDevice):
    def __init__(self, carriage: float = 0.0) -> None:
        self.carriage = carriage
        Glass.__init__(self)
        VirtualDevice.__init__(self, "scanner")

    def _driver(self, connection: socket.socket) -> Callable[[Request], object]:
        return partial(self._answer, connection)

    def _answer(self, connection: socket.socket, request: Request) -> object:
        with self._changed:
            self._work()
            if not isinstance(request, Scan):
                return "virtual scanner"
            if self._fault is Fault.JAM:
                raise DeviceError("the scanner reports: Document feeder jammed")
            image = self._expose(frozen=self._fault is Fault.FROZEN)
            height, width = image.shape
            ends = time.monotonic() + self.carriage
            with sharing(image.size) as share:
                while (left := ends - time.monotonic()) > 0:
                    report_progress(connection)
                    self._work(min(left, BAND))
                if self._fault is Fault.HALF_IMAGE:
                    raise DeviceError(f"the scanner stopped after {height // 2} lines, before the end of the image")
                self._finish()
                return Frame(share(image.data), width, height, width)
