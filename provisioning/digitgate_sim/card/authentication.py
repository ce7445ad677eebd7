"""The card's side of both authentications. Each yields its challenge, and returns its proof and the session."""

from collections.abc import Callable, Generator

from cryptography.hazmat.primitives.ciphers.algorithms import AES

from digitgate_sim.card.memory import Fault, require
from digitgate_sim.card.messaging import Clear, Ev2, Legacy, aes_cmac, cbc, des

Handshake = Generator[bytes, bytes, tuple[bytes, Clear]]


def ev2_first(key_number: int, key: bytes, random: Callable[[int], bytes]) -> Handshake:
    b = random(16)
    answer = yield cbc(AES(key), b)
    require(len(answer) == 32, Fault.LENGTH)
    both = cbc(AES(key), answer, decrypt=True)
    require(both[16:] == b[1:] + b[:1], Fault.AUTHENTICATION)
    a, ti = both[:16], random(4)
    mixed = (int.from_bytes(a[2:8]) ^ int.from_bytes(b[:6])).to_bytes(6)
    enc, mac = (
        aes_cmac(key, bytes.fromhex(label), a[:2], mixed, b[6:], a[8:]) for label in ("A55A00010080", "5AA500010080")
    )
    return cbc(AES(key), ti + a[1:] + a[:1] + bytes(12)), Ev2(key_number, enc, mac, ti)


def iso(key_number: int, key: bytes, random: Callable[[int], bytes]) -> Handshake:
    b = random(8)
    challenge = cbc(des(key), b)
    answer = yield challenge
    require(len(answer) == 16, Fault.LENGTH)
    both = cbc(des(key), answer, challenge, decrypt=True)
    require(both[8:] == b[1:] + b[:1], Fault.AUTHENTICATION)
    a = both[:8]
    session_key = a[:4] + b[:4] + (b"" if key[:8] == key[8:] else a[4:] + b[4:])
    return cbc(des(key), a[1:] + a[:1], answer[8:]), Legacy(key_number, session_key)
