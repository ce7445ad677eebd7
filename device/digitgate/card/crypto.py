"""The AES constructions that DESFire is built from."""

from cryptography.hazmat.primitives.ciphers import Cipher, modes
from cryptography.hazmat.primitives.ciphers.algorithms import AES
from cryptography.hazmat.primitives.cmac import CMAC

BLOCK = 16
ZERO_IV = bytes(BLOCK)


def encipher(key: bytes, blocks: bytes, iv: bytes = ZERO_IV) -> bytes:
    return Cipher(AES(key), modes.CBC(iv)).encryptor().update(blocks)


def decipher(key: bytes, blocks: bytes, iv: bytes = ZERO_IV) -> bytes:
    return Cipher(AES(key), modes.CBC(iv)).decryptor().update(blocks)


def cmac(key: bytes, message: bytes) -> bytes:
    mac = CMAC(AES(key))
    mac.update(message)
    return mac.finalize()


def xor(left: bytes, right: bytes) -> bytes:
    return bytes(a ^ b for a, b in zip(left, right, strict=True))


def rotated(nonce: bytes) -> bytes:
    return nonce[1:] + nonce[:1]


def diversify(master: bytes, identity: bytes) -> bytes:
    """One card's key, by NXP AN10922, from 1 to 31 bytes that identify it.

    This is CMAC, except that a short message is padded to two blocks, so a library's CMAC will not do.
    """
    message = b"\x01" + identity
    subkey = _doubled(encipher(master, bytes(BLOCK)))
    if len(message) < 2 * BLOCK:
        message, subkey = (message + b"\x80").ljust(2 * BLOCK, b"\0"), _doubled(subkey)
    return encipher(master, xor(message, bytes(BLOCK) + subkey))[BLOCK:]


def _doubled(block: bytes) -> bytes:
    shifted = int.from_bytes(block) << 1
    return ((shifted ^ 0x87 * (shifted >> 128)) % 2**128).to_bytes(BLOCK)
