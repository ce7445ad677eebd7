"""The DESFire commands that only a desk needs."""

import zlib

from cryptography.hazmat.decrepit.ciphers.algorithms import TripleDES
from cryptography.hazmat.primitives.ciphers import Cipher, modes

from digitgate.card.codes import Command, Protection, Status
from digitgate.card.crypto import rotated, xor
from digitgate.card.desfire import Desfire, uint24
from digitgate.card.frames import CardError, Declined, chain, exchange, sized

CARD_LEVEL = bytes(3)
AES = 0x80  # a key's type: in an application's key count, and in the number of the card's master key
_DES_BLOCK = 8


class DeskDesfire(Desfire):
    def ask(self, command: Command, header: bytes = b"", *, unless: Status) -> bytes | None:
        """The card's reply, or None if it declines in the one expected way."""
        try:
            return self.send(command, header)
        except Declined as error:
            if error.status == unless:
                return None
            raise

    def free_memory(self) -> int:
        return int.from_bytes(sized(self.send(Command.FREE_MEMORY), 3), "little")

    def write(self, file: int, content: bytes) -> None:
        self.send(Command.WRITE_DATA, bytes([file]) + uint24(0) + uint24(len(content)), content, Protection.FULL)

    def change_other_key(self, number: int, old: bytes, new: bytes, version: int) -> None:
        self.send(Command.CHANGE_KEY, bytes([number]), xor(new, old) + bytes([version]) + _crc(new), Protection.FULL)

    def change_session_key(self, number: int, new: bytes, version: int) -> None:
        self._send_last(Command.CHANGE_KEY, bytes([number]), new + bytes([version]))

    def delete_selected(self, application: bytes) -> None:
        self._send_last(Command.DELETE_APPLICATION, application)

    def replace_des_master_key(self, new: bytes, version: int, old: bytes = bytes(_DES_BLOCK)) -> bool:
        """Put an AES key in place of the DES one that a card leaves the factory with. False if it has another."""
        self.session = None
        ours = self.random(_DES_BLOCK)
        try:
            challenge = sized(exchange(self.link, Command.AUTHENTICATE_DES, b"\0", Status.MORE), _DES_BLOCK)
            theirs = _des(old).decryptor().update(challenge)
            answer = _des(old, challenge).encryptor().update(ours + rotated(theirs))
            proof = exchange(self.link, Command.NEXT_FRAME, answer)
        except Declined as error:
            if error.status == Status.WRONG_KEY:
                return False
            raise
        if _des(old, answer[-_DES_BLOCK:]).decryptor().update(proof) != rotated(ours):
            raise CardError("the card claims a master key that it does not hold")
        change = new + bytes([version])
        change += _crc(bytes([Command.CHANGE_KEY, AES]) + change) + bytes(3)
        exchange(self.link, Command.CHANGE_KEY, bytes([AES]) + _des(ours[:4] + theirs[:4]).encryptor().update(change))
        return True

    def _send_last(self, command: Command, header: bytes, data: bytes = b"") -> None:
        """Run a command that ends the session, so that its reply has no MAC."""
        session, self.session = self.session, None
        if session is None:
            raise CardError("the card must be authenticated first")
        chain(self.link, command, session.protect(command, header, data, Protection.FULL))


def _crc(data: bytes) -> bytes:
    return (zlib.crc32(data) ^ 0xFFFFFFFF).to_bytes(4, "little")


def _des(key: bytes, iv: bytes = bytes(_DES_BLOCK)) -> Cipher[modes.CBC]:
    return Cipher(TripleDES(key * 3), modes.CBC(iv))
