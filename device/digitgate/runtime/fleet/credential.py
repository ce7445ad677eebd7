"""A member's `fleet.pem`: its private key, its certificate, and the certificate of the site's authority."""

import hmac
from pathlib import Path
from typing import Self

from cryptography import x509
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat, load_pem_private_key
from msgspec import Struct

from digitgate.errors import DigitgateError
from digitgate.files import read_limited
from digitgate.vault import DoorKeys

CREDENTIAL_LIMIT = 100_000


class CredentialError(DigitgateError):
    pass


def door_of(identity: str) -> str:
    return identity.partition(".")[0]


class Credential(Struct, frozen=True):
    identity: str  # to the broker. A door's is its name, a dot, and a suffix that is new each time that it joins
    secret: bytes

    def __repr__(self) -> str:
        return f"<Credential of {self.identity}>"

    @classmethod
    def parse(cls, pem: bytes, what: str) -> Self:
        try:
            (name,) = x509.load_pem_x509_certificate(pem).subject.get_attributes_for_oid(x509.NameOID.COMMON_NAME)
            secret = load_pem_private_key(pem, None).private_bytes(Encoding.DER, PrivateFormat.PKCS8, NoEncryption())
        except (ValueError, TypeError, x509.InvalidVersion) as error:
            raise CredentialError(f"{what} is damaged: make a new one with 'digitgate fleet join'") from error
        return cls(str(name.value), secret)

    @classmethod
    def read(cls, path: Path) -> Self:
        return cls.parse(read_limited(path, CREDENTIAL_LIMIT), str(path))

    def link_key(self, keys: DoorKeys) -> bytes:
        """The key of the door's `Channel`.

        A door's store key follows from its name alone, and outlasts a rotation. With the private key mixed in, a thief
        cannot speak for the door that replaces the stolen one.
        """
        return hmac.digest(keys.store, b"fleet link " + self.secret, "sha256")
