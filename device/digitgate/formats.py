"""What every stored or sent format shares: a version byte in front of MessagePack, and AES-GCM around secrets."""

import os
from typing import TypeVar

import msgspec
from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from digitgate.errors import DigitgateError

T = TypeVar("T")
NONCE_BYTES = 12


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


def encrypt(key: bytes, plain: bytes, context: bytes) -> bytes:
    """The result opens only with the same `context`, which names where it belongs."""
    nonce = os.urandom(NONCE_BYTES)
    return nonce + AESGCM(key).encrypt(nonce, plain, context)


def decrypt(key: bytes, sealed: bytes | memoryview, context: bytes, what: str) -> bytes:
    view = memoryview(sealed)
    try:
        return AESGCM(key).decrypt(view[:NONCE_BYTES], view[NONCE_BYTES:], context)
    except (InvalidTag, ValueError) as error:
        raise FormatError(f"{what} is damaged, or was encrypted with another key") from error
