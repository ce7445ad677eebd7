"""What a card says of its holder: a body under a key of its own, and a seal that signs it and wraps that key.

Moving to a newer generation changes the seal alone. The seal is small enough for a file that the card updates
whole or not at all, so even on a 2K card a torn re-key cannot lose the only copy of a template.
"""

import os
import struct
from dataclasses import dataclass, field
from typing import NamedTuple, Self

from cryptography.hazmat.primitives.keywrap import InvalidUnwrap, aes_key_unwrap, aes_key_wrap

from digitgate.access.roster import HolderId, Mode
from digitgate.formats import FormatError, pack, unpack
from digitgate.sealing import decrypt, encrypt
from digitgate.vault import DoorKeys, SiteKeys

FORMAT = 1
TEMPLATE_BYTES = 1200
BODY_OVERHEAD = 64  # nonce, tag, and all but the bytes of two templates; one more if the issue is over 65,535
LARGEST_BODY = BODY_OVERHEAD + 2 * TEMPLATE_BYTES
_BODY_KEY_BYTES = 32
_SEAL = struct.Struct("<BBH40s64s")
SEAL_BYTES = _SEAL.size
_WHAT = "the card's record"


@dataclass(frozen=True)
class Record:
    holder: str
    issue: int
    mode: Mode
    templates: tuple[bytes, ...] = field(default=(), repr=False)
    in_store: bool = False  # the templates did not fit, and the door's store has them
    key_version: int = field(default=0, compare=False)  # the generation that sealed it, once read from a card


class _Body(NamedTuple):
    holder: HolderId
    issue: int
    mode: Mode
    templates: tuple[bytes, ...]
    in_store: bool


class Seal(NamedTuple):
    format: int
    key_version: int
    body_length: int
    wrapped_key: bytes
    signature: bytes

    @classmethod
    def from_bytes(cls, packed: bytes) -> Self:
        seal = cls(*_SEAL.unpack(packed))
        if not any(packed):
            raise FormatError("the card holds no record: it was wiped, or its issuing did not finish")
        if seal.format != FORMAT or not 0 < seal.body_length <= LARGEST_BODY:
            raise FormatError(f"{_WHAT} is damaged, or from a newer digitgate")
        return seal

    def to_bytes(self) -> bytes:
        return _SEAL.pack(*self)


def seal_record(record: Record, uid: bytes, keys: SiteKeys) -> tuple[Seal, bytes]:
    key = os.urandom(_BODY_KEY_BYTES)
    plain = pack(_Body(record.holder, record.issue, record.mode, record.templates, record.in_store))
    unpack(plain, _Body, "the record to be written")
    body = encrypt(key, plain, uid)
    return _seal(key, body, uid, keys), body


def open_record(seal: Seal, body: bytes, uid: bytes, keys: DoorKeys) -> Record:
    plain = decrypt(_body_key(seal, body, uid, keys), body, uid, _WHAT)
    return Record(*unpack(plain, _Body, _WHAT), seal.key_version)


def reseal(seal: Seal, body: bytes, uid: bytes, old: DoorKeys, keys: SiteKeys) -> Seal:
    """The newest generation's seal for the same body."""
    return _seal(_body_key(seal, body, uid, old), body, uid, keys)


def _seal(key: bytes, body: bytes, uid: bytes, keys: SiteKeys) -> Seal:
    unsigned = Seal(FORMAT, keys.newest, len(body), aes_key_wrap(keys.generation(keys.newest).record, key), b"")
    return unsigned._replace(signature=keys.sign(_statement(unsigned, body, uid, keys.site)))


def _body_key(seal: Seal, body: bytes, uid: bytes, keys: DoorKeys) -> bytes:
    if not keys.signed(seal.signature, _statement(seal, body, uid, keys.site)):
        raise FormatError(f"{_WHAT} was not signed by this site for this card: it is half written, copied or forged")
    generation = keys.generation(seal.key_version)
    if generation is None:
        raise FormatError(f"{_WHAT} is under generation {seal.key_version} of the keys, which is not held here")
    try:
        return aes_key_unwrap(generation.record, seal.wrapped_key)
    except InvalidUnwrap as error:
        raise FormatError(f"{_WHAT} was encrypted with another key") from error


def _statement(seal: Seal, body: bytes, uid: bytes, site: bytes) -> bytes:
    return b"digitgate record " + site + uid + seal._replace(signature=b"").to_bytes() + body
