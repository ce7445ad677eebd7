"""The site's keys: what is known without the passphrase, and the rest."""

from collections.abc import Callable
from typing import Self

from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey
from msgspec import Struct
from msgspec.structs import replace

from digitgate.errors import DigitgateError
from digitgate.vault import KeyVersion, SiteKeys

Passphrase = Callable[[], str]
COST = 17  # of stretching a passphrase: 128 MiB


class Keyring(Struct, frozen=True):
    site: bytes
    locked: bytes
    backup: bytes  # the public key that backups are encrypted to
    newest: KeyVersion = 1
    oldest: KeyVersion = 1

    @classmethod
    def of(cls, keys: SiteKeys, passphrase: str, cost: int = COST) -> Self:
        public = backup_key(keys).public_key().public_bytes_raw()
        return cls(keys.site, keys.lock(passphrase, cost), public, keys.newest, keys.oldest)

    @property
    def versions(self) -> tuple[int, ...]:
        """What every door should hold, newest first."""
        return tuple(range(self.newest, self.oldest - 1, -1))

    def raised(self, newest: int, oldest: int) -> Self:
        newest = min(max(self.newest, newest), 255)
        return replace(self, newest=newest, oldest=min(max(self.oldest, oldest), newest))


def backup_key(keys: SiteKeys) -> X25519PrivateKey:
    return X25519PrivateKey.from_private_bytes(keys.derive("backup"))


def no_passphrase() -> str:
    raise DigitgateError("this needs the site's passphrase")
