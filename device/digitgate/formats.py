"""What every stored or sent format shares: a version byte in front of MessagePack."""

from typing import TypeVar

import msgspec

from digitgate.errors import DigitgateError

T = TypeVar("T")


class FormatError(DigitgateError):
    pass


def pack(value: object, version: int = 1) -> bytes:
    return bytes([version]) + msgspec.msgpack.encode(value)


def unpack(packed: bytes, kind: type[T], what: str, version: int = 1) -> T:
    if packed[:1] != bytes([version]):
        raise FormatError(f"{what} is damaged, of another kind, or from a newer digitgate")
    try:
        return msgspec.msgpack.decode(memoryview(packed)[1:], type=kind)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise FormatError(f"{what} is damaged: {error}") from error
