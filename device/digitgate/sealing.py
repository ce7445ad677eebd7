"""AES-GCM around anything secret that is stored or sent."""

import os

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from digitgate.formats import FormatError

NONCE_BYTES = 12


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
