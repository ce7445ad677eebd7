"""The backup file. Writing one takes only a public key; opening one takes only the passphrase."""

import hashlib
import zlib
from pathlib import Path

from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey, X25519PublicKey
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF
from msgspec import Struct

from digitgate.files import read_limited
from digitgate.formats import FormatError, pack, unpack
from digitgate.sealing import decrypt, encrypt
from digitgate.vault import SiteKeys, WrongPassphrase
from digitgate_admin.site.keys import Keyring, Passphrase, backup_key

MAGIC = b"digitgate backup\n"
BACKUP_LIMIT = 2_000_000_000  # bytes: 100,000 people with stored templates and a million events take about 300 MB
_CHECKSUM_BYTES = 32


class Contents(Struct, frozen=True):
    time: float
    trusted: bool  # whether the clock was
    database: bytes
    events: bytes


class _Envelope(Struct, frozen=True):
    locked_keys: bytes
    sender: bytes  # a public key made for this file alone
    sealed: bytes


def seal_backup(contents: Contents, keyring: Keyring) -> bytes:
    sender = X25519PrivateKey.generate()
    key = _key(sender.exchange(X25519PublicKey.from_public_bytes(keyring.backup)), keyring.backup)
    sealed = encrypt(key, zlib.compress(pack(contents), 1), MAGIC)
    body = pack(_Envelope(keyring.locked, sender.public_key().public_bytes_raw(), sealed))
    return MAGIC + hashlib.sha256(body).digest() + body


def open_backup(path: Path, passphrase: Passphrase) -> tuple[Contents, SiteKeys]:
    content, what = read_limited(path, BACKUP_LIMIT), f"the backup {path}"
    if not content.startswith(MAGIC):
        raise FormatError(f"{path} is not a digitgate backup, or is cut short")
    start = len(MAGIC) + _CHECKSUM_BYTES
    if hashlib.sha256(memoryview(content)[start:]).digest() != content[len(MAGIC) : start]:
        raise FormatError(f"{what} is cut short or damaged: copy it again, or use an earlier one")
    envelope = unpack(content[start:], _Envelope, what)
    try:
        keys = SiteKeys.unlock(envelope.locked_keys, passphrase())
    except WrongPassphrase as error:
        raise WrongPassphrase("that is not the passphrase that the site had when this backup was made") from error
    private = backup_key(keys)
    try:
        shared = private.exchange(X25519PublicKey.from_public_bytes(envelope.sender))
    except ValueError as error:
        raise FormatError(f"{what} was altered") from error
    key = _key(shared, private.public_key().public_bytes_raw())
    return unpack(zlib.decompress(decrypt(key, envelope.sealed, MAGIC, what)), Contents, what), keys


def _key(shared: bytes, site_public: bytes) -> bytes:
    """The site's public key is not in the file, so whoever finds a backup cannot forge another."""
    return HKDF(SHA256(), 32, site_public, b"backup").derive(shared)
