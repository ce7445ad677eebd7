"""What a driver and its parent say to each other: one request, then one reply, over a socket that keeps boundaries."""

import os
import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TypeVar

from msgspec import Struct, msgpack

from digitgate.card.link import CardGone
from digitgate.errors import DigitgateError
from digitgate.hardware.settings import CameraSettings, ReaderSettings, ScannerSettings
from digitgate.memory_file import memory_file

T = TypeVar("T")
LARGEST_MESSAGE = 1 << 17  # bytes; an extended APDU is half of that
PROGRESS = b"\xc1"  # may come any number of times before a reply; MessagePack never uses this byte


class DeviceError(DigitgateError):
    pass


class Message(Struct, frozen=True, tag=True):
    pass


class OpenScanner(Message, frozen=True):
    settings: ScannerSettings


class OpenCamera(Message, frozen=True):
    settings: CameraSettings


class OpenReader(Message, frozen=True):
    settings: ReaderSettings


class Find(Message, frozen=True):
    backend: str = ""


class Scan(Message, frozen=True):
    pass


class Wait(Message, frozen=True):
    timeout: float
    lying_counts: bool


class Transmit(Message, frozen=True):
    apdu: bytes


class Release(Message, frozen=True):
    pass


Request = OpenScanner | OpenCamera | OpenReader | Find | Scan | Wait | Transmit | Release


class FoundScanner(Struct, frozen=True):
    backend: str
    name: str
    vendor: str
    model: str

    def __str__(self) -> str:
        return f"{self.vendor} {self.model} ({self.name})"


class Frame(Struct):
    """Says how to read the pixels in `memfd`, a descriptor that travels beside the message."""

    memfd: int
    width: int
    height: int
    line_bytes: int
    channels: int = 1
    sample_bytes: int = 1


class Refusal(Struct, frozen=True):
    cause: str
    card_gone: bool


@contextmanager
def sharing(expected: int) -> Iterator[Callable[[bytes | bytearray | memoryview], int]]:
    """A function that puts pixels in shared memory, and returns its descriptor.

    The `expected` bytes are claimed beforehand, while the carriage starts: that takes longer than filling them.
    """
    with memory_file("scan") as memory:
        memory.write(bytes(expected))

        def share(pixels: bytes | bytearray | memoryview) -> int:
            memory.seek(0)
            memory.write(pixels)
            memory.flush()
            return os.dup(memory.fileno())

        yield share


def report_progress(parent: socket.socket) -> None:
    with suppress(OSError):  # python-sane crashes if its callback raises
        parent.send(PROGRESS, socket.MSG_DONTWAIT)


def serve(
    parent: socket.socket, answer: Callable[[Request], object], until: Callable[[], bool] = lambda: False
) -> None:
    """Answer requests until the parent hangs up."""
    decoder = msgpack.Decoder(Request)
    with suppress(ConnectionError):
        while not until() and (request := parent.recv(LARGEST_MESSAGE)):
            try:
                value = answer(decoder.decode(request))
            except DigitgateError as error:
                parent.send(msgpack.encode((Refusal(str(error), isinstance(error, CardGone)), None)))
                continue
            memfds = [value.memfd] if isinstance(value, Frame) else []
            try:
                socket.send_fds(parent, [msgpack.encode((None, value))], memfds)
            finally:
                for memfd in memfds:
                    os.close(memfd)


def only_match(devices: list[T], match: str, kind: str) -> T:
    """A door never guesses between two devices: the second could be anybody's."""
    fitting = [device for device in devices if match.casefold() in str(device).casefold()]
    if len(fitting) == 1:
        return fitting[0]
    if not devices:
        raise DeviceError(f"no {kind} is connected; check its cable and power")
    names = "; ".join(map(str, fitting or devices))
    count = "more than one" if fitting else "no"
    raise DeviceError(f"{count} {kind} fits match = {match!r}; set it to a part of one of these: {names}")
