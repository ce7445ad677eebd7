"""What virtual devices share: a socket for their drivers to reach them by, and faults."""

import socket
import tempfile
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Self

from digitgate.hardware.child import DeviceError, driver_command
from digitgate.hardware.messages import Request, serve
from digitgate_sim.faults import Fault


class VirtualDevice(ABC):
    def __init__(self, kind: str) -> None:
        self._kind = kind
        self._changed = threading.Condition()
        self._fault: Fault | None = None
        self._folder = tempfile.TemporaryDirectory(prefix="digitgate-")
        self._listener = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        self._listener.bind(f"{self._folder.name}/device")
        self._listener.listen()
        self.command = [*driver_command("digitgate_sim.cable"), self._listener.getsockname()]
        threading.Thread(target=self._accept, daemon=True).start()

    def fail(self, fault: Fault | None) -> None:
        with self._changed:
            self._fault = fault
            self._changed.notify_all()

    def mend(self) -> None:
        self.fail(None)

    def close(self) -> None:
        self.fail(Fault.VANISH)
        with suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()
        self._folder.cleanup()

    @abstractmethod
    def _driver(self, connection: socket.socket) -> Callable[[Request], object]:
        """What answers the requests of one child."""

    def _work(self, seconds: float = 0, until: Callable[[], bool] = lambda: False) -> None:
        """Take some time, unless the device hangs or goes meanwhile. The caller holds the lock."""
        self._changed.wait_for(lambda: until() or self._fault in (Fault.HANG, Fault.VANISH), seconds)
        if self._fault is Fault.HANG:
            self._changed.wait_for(lambda: self._fault is not Fault.HANG)
            raise DeviceError(f"the {self._kind} was reset")
        if self._fault is Fault.VANISH:
            raise DeviceError(f"no {self._kind} is connected; check its cable and power")

    def _accept(self) -> None:
        with suppress(OSError):
            while True:
                threading.Thread(target=self._serve, args=self._listener.accept()[:1], daemon=True).start()

    def _serve(self, connection: socket.socket) -> None:
        with connection:
            serve(connection, self._driver(connection))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: Any) -> None:
        self.close()
