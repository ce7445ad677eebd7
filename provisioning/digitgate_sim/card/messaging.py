"""The card's side of a session: none, EV2 secure messaging, or the older kind that follows DES authentication."""

import zlib

from cryptography.hazmat.decrepit.ciphers.algorithms import TripleDES
from cryptography.hazmat.primitives.ciphers import BlockCipherAlgorithm, Cipher, modes
from cryptography.hazmat.primitives.ciphers.algorithms import AES
from cryptography.hazmat.primitives.cmac import CMAC

from digitgate_sim.card.memory import AES as _AES_KEY
from digitgate_sim.card.memory import ENCRYPTED, PLAIN, Fault, require


def crc32(data: bytes) -> bytes:
    return (~zlib.crc32(data) % 2**32).to_bytes(4, "little")


def des(key: bytes) -> TripleDES:
    """A key of 8 bytes is single DES; one of 16 is two-key triple DES."""
    return TripleDES((key * 3)[:24])


def cbc(algorithm: BlockCipherAlgorithm, data: bytes, iv: bytes = b"", decrypt: bool = False) -> bytes:
    cipher = Cipher(algorithm, modes.CBC(iv or bytes(algorithm.block_size // 8)))
    return (cipher.decryptor() if decrypt else cipher.encryptor()).update(data)


def aes_cmac(key: bytes, *parts: bytes) -> bytes:
    state = CMAC(AES(key))
    for part in parts:
        state.update(part)
    return state.finalize()


class Clear:
    key_number: int | None = None
    frame = 58

    def wire_length(self, length: int, mode: int) -> int:
        """How many bytes follow the header of a command that carries `length` bytes of data."""
        return length

    def receive(self, instruction: int, header: bytes, rest: bytes, mode: int) -> bytes:
        return rest

    def reply(self, data: bytes, mode: int) -> bytes:
        return data


class Ev2(Clear):
    frame = 48

    def __init__(self, key_number: int, enc: bytes, mac: bytes, ti: bytes, count: int = 0) -> None:
        self.key_number, self.enc, self.mac, self.ti, self.count = key_number, enc, mac, ti, count

    def wire_length(self, length: int, mode: int) -> int:
        if mode == ENCRYPTED and length:
            length = (length // 16 + 1) * 16
        return length if mode == PLAIN else length + 8

    def receive(self, instruction: int, header: bytes, rest: bytes, mode: int) -> bytes:
        if mode == PLAIN:
            return rest
        require(len(rest) >= 8, Fault.LENGTH)
        data = rest[:-8]
        require(rest[-8:] == self._tag(instruction, header + data), Fault.INTEGRITY)
        if mode != ENCRYPTED or not data:
            return data
        require(len(data) % 16 == 0, Fault.LENGTH)
        data, marker, padding = cbc(AES(self.enc), data, self._iv("A55A"), decrypt=True).rpartition(b"\x80")
        require(marker and len(padding) < 16 and not any(padding), Fault.INTEGRITY)
        return data

    def reply(self, data: bytes, mode: int) -> bytes:
        self.count += 1
        if mode == ENCRYPTED and data:
            data = cbc(AES(self.enc), (data + b"\x80").ljust(len(data) // 16 * 16 + 16, b"\0"), self._iv("5AA5"))
        return data if mode == PLAIN else data + self._tag(0, data)

    def _tag(self, first: int, message: bytes) -> bytes:
        full = aes_cmac(self.mac, bytes([first, self.count % 256, self.count // 256]), self.ti, message)
        return bytes(full[index] for index in range(1, 16, 2))

    def _iv(self, label: str) -> bytes:
        block = bytes.fromhex(label) + self.ti + bytes([self.count % 256, self.count // 256])
        return cbc(AES(self.enc), block.ljust(16, b"\0"))


class Legacy(Clear):
    """Covers commands without data, and the change of a key."""

    def __init__(self, key_number: int, key: bytes) -> None:
        self.key_number, self.cipher, self.iv = key_number, des(key), bytes(8)

    def receive(self, instruction: int, header: bytes, rest: bytes, mode: int) -> bytes:
        command = bytes([instruction]) + header
        if mode != ENCRYPTED or not rest:
            self._chain(command + rest)
            return rest
        require(len(rest) % 8 == 0, Fault.LENGTH)
        plain, self.iv = cbc(self.cipher, rest, self.iv, decrypt=True), rest[-8:]
        # Searching for the CRC would not do: for one key in 256, it also fits a byte earlier.
        end = 17 if header[0] & _AES_KEY else 16
        require(plain[end : end + 4] == crc32(command + plain[:end]), Fault.INTEGRITY)
        return plain[:end]

    def reply(self, data: bytes, mode: int) -> bytes:
        if mode != ENCRYPTED or not data:
            return data + self._chain(data + b"\0")
        data += crc32(data + b"\0")
        data = cbc(self.cipher, data + bytes(-len(data) % 8), self.iv)
        self.iv = data[-8:]
        return data

    def _chain(self, message: bytes) -> bytes:
        """CMAC, but starting from the running IV, which it replaces."""
        whole = len(message) % 8 == 0
        subkey = int.from_bytes(cbc(self.cipher, bytes(8)))
        for _ in range(1 if whole else 2):
            subkey = (subkey << 1) % 2**64 ^ (0x1B if subkey >> 63 else 0)
        if not whole:
            message += b"\x80" + bytes(7 - len(message) % 8)
        last = (int.from_bytes(message[-8:]) ^ subkey).to_bytes(8)
        self.iv = cbc(self.cipher, message[:-8] + last, self.iv)[-8:]
        return self.iv
