"""The site's keys: those that a door holds, and those that stay under a passphrase where cards are issued."""

import os
import unicodedata
from pathlib import Path
from typing import Annotated, Self

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF
from cryptography.hazmat.primitives.kdf.scrypt import Scrypt
from msgspec import Meta, Struct
from msgspec.structs import replace

from digitgate.errors import DigitgateError
from digitgate.files import read_limited
from digitgate.formats import FormatError, pack, unpack
from digitgate.sealing import decrypt, encrypt

Key = Annotated[bytes, Meta(min_length=32, max_length=32)]
CardKey = Annotated[bytes, Meta(min_length=16, max_length=16)]  # DESFire is AES-128
KeyVersion = Annotated[int, Meta(ge=1, le=255)]  # one byte on the card, where 0 is the factory's
KEY_FILE_LIMIT = 100_000
SIGNATURE_BYTES = 64


class WrongPassphrase(DigitgateError):
    pass


class _Secret(Struct, frozen=True):
    def __repr__(self) -> str:
        return f"<{type(self).__name__}>"


class Generation(_Secret, frozen=True):
    """The symmetric keys that doors share. A rotation adds a generation."""

    version: KeyVersion
    identify: CardKey  # the same on every card: it only reveals the real UID of a card with a random one
    read: CardKey  # diversified for each card
    record: Key
    update: Key


class DoorKeys(_Secret, frozen=True):
    """Enough to read cards and check signatures. Not enough to write a card or to sign."""

    site: bytes
    public: Key
    generations: tuple[Generation, ...]  # newest first
    store: Key

    def generation(self, version: int) -> Generation | None:
        return next((generation for generation in self.generations if generation.version == version), None)

    def signed(self, signature: bytes, message: bytes) -> bool:
        try:
            Ed25519PublicKey.from_public_bytes(self.public).verify(signature, message)
        except InvalidSignature:
            return False
        return True

    def to_bytes(self) -> bytes:
        return pack(self)

    @classmethod
    def from_bytes(cls, packed: bytes) -> Self:
        return unpack(packed, cls, "the door's key file")


def read_door_keys(path: Path) -> DoorKeys:
    return DoorKeys.from_bytes(read_limited(path, KEY_FILE_LIMIT))


class _Locked(Struct, frozen=True):
    cost: Annotated[int, Meta(ge=1, le=18)]  # scrypt's N, as a power of two; it takes 2**cost KiB
    salt: bytes
    sealed: bytes


class SiteKeys(_Secret, frozen=True):
    """Everything. The daemon never loads these."""

    site: bytes  # a random id, not a secret
    signing: Key
    root: Key  # the origin of every symmetric key
    newest: KeyVersion = 1
    oldest: KeyVersion = 1  # doors no longer hold generations before this one

    @classmethod
    def create(cls) -> Self:
        return cls(os.urandom(8), os.urandom(32), os.urandom(32))

    def derive(self, purpose: str, length: int = 32) -> bytes:
        return HKDF(SHA256(), length, self.site, purpose.encode()).derive(self.root)

    def generation(self, version: int) -> Generation:
        sizes = {"identify": 16, "read": 16, "record": 32, "update": 32}
        return Generation(version, **{name: self.derive(f"{name} {version}", size) for name, size in sizes.items()})

    def rotated(self) -> Self:
        if self.newest == 255:
            raise DigitgateError("the keys were rotated 254 times, which is all that a card can count")
        return replace(self, newest=self.newest + 1)

    def sign(self, message: bytes) -> bytes:
        return Ed25519PrivateKey.from_private_bytes(self.signing).sign(message)

    def for_door(self, name: str) -> DoorKeys:
        public = Ed25519PrivateKey.from_private_bytes(self.signing).public_key().public_bytes_raw()
        generations = tuple(self.generation(version) for version in range(self.newest, self.oldest - 1, -1))
        return DoorKeys(self.site, public, generations, self.derive(f"store {name}"))

    def lock(self, passphrase: str, cost: int = 17) -> bytes:
        salt = os.urandom(16)
        return pack(_Locked(cost, salt, encrypt(_stretch(passphrase, salt, cost), pack(self), b"site keys")))

    @classmethod
    def unlock(cls, packed: bytes, passphrase: str) -> Self:
        what = "the site's key file"
        locked = unpack(packed, _Locked, what)
        try:
            plain = decrypt(_stretch(passphrase, locked.salt, locked.cost), locked.sealed, b"site keys", what)
        except FormatError as error:
            raise WrongPassphrase("that is not the site's passphrase (or its key file is damaged)") from error
        return unpack(plain, cls, what)


def _stretch(passphrase: str, salt: bytes, cost: int) -> bytes:
    # Keyboards differ in how they compose an accented letter.
    typed = unicodedata.normalize("NFC", passphrase).encode(errors="surrogateescape")
    return Scrypt(salt, 32, 2**cost, 8, 1).derive(typed)
