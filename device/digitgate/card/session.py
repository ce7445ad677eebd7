"""EV2 secure messaging: what two sides share after AuthenticateEV2First."""

import hmac
from dataclasses import dataclass, field
from typing import Self

from digitgate.card.codes import Protection, Status
from digitgate.card.crypto import BLOCK, cmac, decipher, encipher, xor
from digitgate.card.frames import CardError

MAC_BYTES = 8
_TO_CARD, _FROM_CARD = b"\xa5\x5a", b"\x5a\xa5"


@dataclass
class Session:
    transaction: bytes
    cipher_key: bytes = field(repr=False)
    mac_key: bytes = field(repr=False)
    counter: int = 0

    @classmethod
    def agree(cls, key: bytes, transaction: bytes, ours: bytes, theirs: bytes) -> Self:
        vector = b"\x00\x01\x00\x80" + ours[:2] + xor(ours[2:8], theirs[:6]) + theirs[6:] + ours[8:]
        return cls(transaction, cmac(key, _TO_CARD + vector), cmac(key, _FROM_CARD + vector))

    def protect(self, command: int, header: bytes, data: bytes, protection: Protection) -> bytes:
        if protection is Protection.PLAIN:
            return header + data
        if protection is Protection.FULL and data:
            padded = data + b"\x80" + bytes(-(len(data) + 1) % BLOCK)
            data = encipher(self.cipher_key, padded, self._iv(_TO_CARD))
        return header + data + self._mac(command, header + data)

    def check(self, reply: bytes, protection: Protection) -> bytes:
        self.counter += 1
        if protection is Protection.PLAIN:
            return reply
        data, mac = reply[:-MAC_BYTES], reply[-MAC_BYTES:]
        if not hmac.compare_digest(mac, self._mac(Status.OK, data)):
            raise CardError("the card's reply is not authentic")
        if protection is Protection.MAC or not data:
            return data
        unpadded = decipher(self.cipher_key, data, self._iv(_FROM_CARD)).rstrip(b"\0")
        if len(data) % BLOCK or not unpadded.endswith(b"\x80"):
            raise CardError("the card's reply is wrongly padded")
        return unpadded[:-1]

    def _mac(self, code: int, message: bytes) -> bytes:
        return cmac(self.mac_key, bytes([code]) + self.counter.to_bytes(2, "little") + self.transaction + message)[1::2]

    def _iv(self, direction: bytes) -> bytes:
        return encipher(self.cipher_key, direction + self.transaction + self.counter.to_bytes(2, "little") + bytes(8))
