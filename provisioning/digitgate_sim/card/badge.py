"""A card on a reader, with nothing but a serial number."""

import os

from digitgate.card.link import CardGone

_GET_SERIAL = bytes.fromhex("FFCA000000")
_SUCCESS, _NOT_SUPPORTED = b"\x90\x00", b"\x6a\x81"


class VirtualBadge:
    atr = bytes.fromhex("3B8F8001804F0CA000000306030001000000006A")  # MIFARE Classic 1K

    def __init__(self, serial: bytes | None = None) -> None:
        self.serial = serial or b"\x04" + os.urandom(6)
        self.exchanges = 0
        self._left = False
        self._until_tear: int | None = None
        self._lose_reply = False

    def tear_after(self, exchanges: int, lose_reply: bool = False) -> None:
        """Leave the field after so many more exchanges. With `lose_reply`, the next command still takes effect."""
        self._until_tear, self._lose_reply = exchanges, lose_reply

    def reset(self) -> None:
        """Enter the field anew."""
        self.exchanges, self._left = 0, False

    def transmit(self, apdu: bytes) -> bytes:
        if self._until_tear == 0:
            if self._lose_reply:
                self._route(apdu)
            self._until_tear, self._left = None, True
        if self._left:
            raise CardGone("the card was taken away too soon; hold it on the reader again")
        if self._until_tear is not None:
            self._until_tear -= 1
        self.exchanges += 1
        return self._route(apdu)

    def _route(self, apdu: bytes) -> bytes:
        if apdu.startswith(b"\xff"):
            return self.serial + _SUCCESS if apdu == _GET_SERIAL else _NOT_SUPPORTED
        return self._answer(apdu)

    def _answer(self, apdu: bytes) -> bytes:
        return _NOT_SUPPORTED
