"""The client's end of a door's control socket."""

import os
import socket
from pathlib import Path
from typing import Self, TypeVar

import msgspec

from digitgate.errors import DigitgateError
from digitgate.formats import pack, unpack
from digitgate.runtime.protocol import DEFAULT_SOCKET, MESSAGE_LIMIT, Call, Reply, Request, framed

T = TypeVar("T")
PATIENCE = 10.0  # seconds


class DoorUnreachable(DigitgateError):
    pass


class DoorRefused(DigitgateError):
    """The door answered, and said no."""


def socket_path() -> Path:
    return Path(os.environ.get("DIGITGATE_SOCKET", DEFAULT_SOCKET))


class DoorConnection:
    """`stream` is the socket itself, or anything that relays to it."""

    def __init__(self, stream: socket.socket) -> None:
        self._stream = stream
        self._replies = stream.makefile("rb")

    @classmethod
    def local(cls, path: Path | None = None) -> Self:
        return cls(connect(path or socket_path()))

    def tell(self, request: Request, timeout: float = PATIENCE) -> None:
        self.ask(request, type(None), timeout)

    def ask(self, request: Request, answer: type[T], timeout: float = PATIENCE) -> T:
        try:
            self._stream.settimeout(timeout)
            self._stream.sendall(framed(pack(Call(request, os.environ.get("SUDO_USER", "")))))
        except OSError as error:
            raise DoorUnreachable(f"the connection to the door broke: {error}") from error
        return self.receive(answer, timeout)

    def receive(self, answer: type[T], timeout: float | None) -> T:
        try:
            self._stream.settimeout(timeout)
            length = int.from_bytes(self._replies.read(4))
            message = self._replies.read(length) if length <= MESSAGE_LIMIT else b""
        except OSError as error:
            raise DoorUnreachable(f"the door did not answer: {error}") from error
        if not message or len(message) < length:
            raise DoorUnreachable("the connection closed before the door answered")
        reply = unpack(message, Reply, "the door's answer")
        if reply.error is not None:
            raise DoorRefused(reply.error)
        try:
            return msgspec.msgpack.decode(reply.value, type=answer)
        except msgspec.DecodeError as error:
            raise DoorUnreachable(f"the door's answer is not understood ({error}): is it another version?") from error

    def close(self) -> None:
        self._replies.close()
        self._stream.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def connect(path: Path) -> socket.socket:
    stream = socket.socket(socket.AF_UNIX)
    try:
        stream.settimeout(PATIENCE)
        stream.connect(str(path))
    except OSError as error:
        stream.close()
        if isinstance(error, PermissionError):
            advice = "join the group digitgate-admin and log in again, or use sudo"
            raise DoorUnreachable(f"you may not open {path}: {advice}") from error
        raise DoorUnreachable(f"the daemon is not running ({path}): see 'systemctl status digitgated'") from error
    return stream


def running_daemon() -> DoorConnection | None:
    """For commands that also work without one. A daemon that is closed to this user is an error, not an absence."""
    try:
        return DoorConnection.local()
    except DoorUnreachable as error:
        if isinstance(error.__cause__, FileNotFoundError | ConnectionRefusedError):
            return None
        raise
