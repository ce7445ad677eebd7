"""Where things are in a site's application, and the keys that reach them."""

from enum import IntEnum
from hashlib import sha256

from digitgate.card.crypto import diversify
from digitgate.vault import Generation


class KeyNumber(IntEnum):
    WRITE = 0  # the application's master key; no door holds it
    IDENTIFY = 1
    READ = 2


class File(IntEnum):
    SEAL = 0
    BODY = 1


def application_id(site: bytes) -> bytes:
    """Each site has its own, so that one card can serve several. Never 000000 or FFFFFF, which are reserved."""
    return (int.from_bytes(sha256(b"digitgate application " + site).digest()) % 0xFFFFFE + 1).to_bytes(3)


def card_key(master: bytes, site: bytes, uid: bytes) -> bytes:
    return diversify(master, uid + application_id(site) + b"digitgate")


def read_key(generation: Generation, site: bytes, uid: bytes) -> bytes:
    return card_key(generation.read, site, uid)
