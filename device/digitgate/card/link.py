"""A card is bytes in, bytes out. The PC/SC reader and the virtual card are both this."""

from typing import Protocol

from digitgate.errors import DigitgateError


class CardGone(DigitgateError):
    """The card left, or the reader failed. It says nothing about the card: touching again may work."""


class Link(Protocol):
    def transmit(self, apdu: bytes) -> bytes:
        """Return the whole reply, status word included.

        When the card has left, raise `CardGone`; an empty reply means the same. For a card that takes no APDUs
        (MIFARE Classic, Ultralight), answer 6A 81 to all but the reader's own commands, which start with FF.
        """
