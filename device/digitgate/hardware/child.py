"""A driver in a process of its own, so that one that hangs can be killed."""

import fcntl
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, Self, TypeVar

from msgspec import DecodeError, Raw, msgpack

from digitgate.card.link import CardGone
from digitgate.hardware.messages import LARGEST_MESSAGE, PROGRESS, DeviceError, Frame, Refusal, Request
from digitgate.hardware.patience import Patience

__all__ = ["Child", "DeviceError", "Driver", "driver_command"]

T = TypeVar("T")
START_TIME = 10  # seconds for a child to start and find its device, on top of the device's own timeout
PARKING_TIME = 0.5  # seconds for an idle driver to close its device before it is killed
WITHHELD = ("CREDENTIALS_DIRECTORY", "NOTIFY_SOCKET", "WATCHDOG_", "DIGITGATE_")  # from the environment


def driver_command(module: str) -> list[str]:
    return [sys.executable, "-P", "-m", module]


class Child:
    """One run of a driver, with a socket for its standard input and a lifeline in the place of its output."""

    def __init__(self, command: Sequence[str], device: str) -> None:
        self._device = device
        self._talking = threading.Lock()
        self._socket, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        their_lifeline, lifeline = os.pipe()
        self._lifeline = os.fdopen(lifeline, "wb")
        try:
            self._process = subprocess.Popen(
                command,
                stdin=theirs.fileno(),
                stdout=their_lifeline,
                start_new_session=True,
                env={name: value for name, value in os.environ.items() if not name.startswith(WITHHELD)},
            )
            # The kernel kills the child's whole group when our end of the pipe closes, however we die. The
            # parent-death signal would instead follow the thread that started it, and miss a backend's own forks.
            fcntl.fcntl(their_lifeline, fcntl.F_SETOWN, -self._process.pid)
            fcntl.fcntl(their_lifeline, fcntl.F_SETSIG, signal.SIGKILL)
            fcntl.fcntl(their_lifeline, fcntl.F_SETFL, os.O_ASYNC)
        except OSError:
            self._socket.close()
            self._lifeline.close()
            raise
        finally:
            theirs.close()
            os.close(their_lifeline)

    def ask(self, request: Request, kind: type[T], patience: Patience, waiting: float) -> T:
        """`waiting` is the time for which the request itself asks the driver to wait."""
        try:
            with self._talking:
                self._socket.send(msgpack.encode(request))
                reply, memfds, silence = self._reply(patience, waiting)
            refusal, raw = msgpack.decode(reply, type=tuple[Refusal | None, Raw])
            if refusal:
                raise (CardGone if refusal.card_gone else DeviceError)(refusal.cause)
            value = msgpack.decode(raw, type=kind)
            if isinstance(value, Frame):
                [value.memfd] = memfds
        except (OSError, DecodeError, ValueError) as error:
            raise DeviceError(f"the {self._device}'s driver stopped") from error
        patience.answered(silence - waiting)
        return value

    def _reply(self, patience: Patience, waiting: float) -> tuple[bytes, list[int], float]:
        """With the descriptors that came beside it, and the longest silence before it."""
        began = heard = time.monotonic()
        silence = 0.0
        while (left := began + waiting + patience.at_most - heard) > 0:
            self._socket.settimeout(min(left, waiting + patience.seconds))
            try:
                reply, memfds, _, _ = socket.recv_fds(self._socket, LARGEST_MESSAGE, 1)
            except TimeoutError:
                break
            now = time.monotonic()
            silence, heard = max(silence, now - heard), now
            if reply != PROGRESS:
                return reply, memfds, silence
        allowed = patience.at_most if left < patience.seconds else patience.seconds
        patience.ran_out()
        raise DeviceError(f"the {self._device} did not answer within {round(waiting + allowed, 1):g} s")

    def end(self, grace: float) -> None:
        busy = self._talking.locked()
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)
        with self._talking:
            self._socket.close()
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(0 if busy else grace)
        self._process.kill()
        self._lifeline.close()
        with suppress(subprocess.TimeoutExpired):  # stuck in the kernel; subprocess reaps it later
            self._process.wait(1)


class Driver:
    """Keeps a child running with its device open, and replaces it after any failure."""

    def __init__(self, command: Sequence[str], device: str, timeout: float, opening: Request | None = None) -> None:
        self._command, self._device, self._opening = command, device, opening
        self._to_open, self._to_answer = Patience(timeout + START_TIME), Patience(timeout)
        self._guard = threading.Lock()
        self._child: Child | None = None
        self._found = ""

    def open(self) -> str:
        """Says what device was found."""
        self._running()
        return self._found

    def ask(self, request: Request, kind: type[T], waiting: float = 0) -> T:
        return self._ask(self._running(), request, kind, self._to_answer, waiting)

    def close(self) -> None:
        if child := self._child:
            self._drop(child, PARKING_TIME)

    @property
    def is_open(self) -> bool:
        return self._child is not None

    def _running(self) -> Child:
        with self._guard:
            if self._child:
                return self._child
            try:
                child = self._child = Child(self._command, self._device)
            except OSError as error:
                raise DeviceError(f"cannot start the {self._device}'s driver: {error.strerror}") from error
        if self._opening:
            self._found = self._ask(child, self._opening, str, self._to_open, 0)
        return child

    def _ask(self, child: Child, request: Request, kind: type[T], patience: Patience, waiting: float) -> T:
        try:
            return child.ask(request, kind, patience, waiting)
        except CardGone:
            raise
        except BaseException:  # after Ctrl-C too, or the late reply would answer the next request
            self._drop(child, 0)
            raise

    def _drop(self, child: Child, grace: float) -> None:
        with self._guard:
            if self._child is not child:
                return
            self._child = None
        child.end(grace)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: Any) -> None:
        self.close()
