"""Keeps the talk between one door and the site secret, genuine and fresh, whatever the broker between them does.

Each end draws a random `run` when it starts, and stamps what it sends with its own monotonic clock. A message echoes
the run and stamp of the last one that its sender accepted. That proves that it was made after that moment, with no
shared clock and nothing kept on disk: a recording is refused, and a message that was held back shows its true age.
"""

import os
import time
from typing import Generic, Literal, TypeVar

from msgspec import Struct

from digitgate.errors import DigitgateError
from digitgate.formats import FormatError, pack, unpack
from digitgate.runtime.fleet.messages import MESSAGE_LIMIT
from digitgate.sealing import decrypt, encrypt

T = TypeVar("T")
End = Literal["door", "site"]


class MessageRefused(DigitgateError):
    pass


class Stamp(Struct, frozen=True, array_like=True):
    run: bytes = b""
    nanoseconds: int = 0


class _Envelope(Struct, frozen=True, array_like=True):
    stamp: Stamp
    echo: Stamp
    body: bytes  # empty where the sender only makes itself known


class Stranger(Struct, frozen=True):
    """The other end has not heard from this run yet, or else this is a recording. Nothing that it says counts."""

    stamp: Stamp


class Channel(Generic[T]):
    def __init__(self, key: bytes, end: End, incoming: type[T]) -> None:
        self._key, self._incoming = key, incoming
        self._outward, self._inward = (b"door", b"site") if end == "door" else (b"site", b"door")
        self._sent = Stamp(os.urandom(16))
        self._heard = Stamp()
        self._echoed = 0

    @property
    def proven(self) -> float:
        """The `time.monotonic()` after which the last accepted message was certainly made."""
        return self._echoed / 1e9

    @property
    def answered(self) -> bool:
        """Whether the other end has heard all that was sent."""
        return self._echoed == self._sent.nanoseconds

    def seal(self, body: object) -> bytes:
        return self._seal(self._heard, pack(body))

    def greet(self, stranger: Stranger | None = None) -> bytes:
        return self._seal(stranger.stamp if stranger else Stamp(), b"")

    def open(self, message: bytes) -> T | Stranger | None:
        """None is a fresh greeting."""
        if len(message) > MESSAGE_LIMIT:
            raise MessageRefused(f"a message is over the limit of {MESSAGE_LIMIT:,} bytes")
        try:
            plain = decrypt(self._key, message, self._inward, "a message")
        except FormatError as error:
            raise MessageRefused("a message is forged, cut short, or meant for another door") from error
        envelope = unpack(plain, _Envelope, "a message")
        known = envelope.echo.run == self._sent.run
        if not known and not (envelope.echo.run and self._echoed):
            return Stranger(envelope.stamp)
        if not known or (envelope.echo.nanoseconds, envelope.stamp.nanoseconds) <= (
            self._echoed,
            self._heard.nanoseconds,
        ):
            raise MessageRefused("a message is a replay of an earlier one")
        self._heard, self._echoed = envelope.stamp, envelope.echo.nanoseconds
        return unpack(envelope.body, self._incoming, "a message") if envelope.body else None

    def _seal(self, echo: Stamp, body: bytes) -> bytes:
        self._sent = Stamp(self._sent.run, max(time.monotonic_ns(), self._sent.nanoseconds + 1))
        return encrypt(self._key, pack(_Envelope(self._sent, echo, body)), self._outward)
