"""A holder's number, in the card format that the site's panel expects."""

from typing import NamedTuple

from digitgate.errors import DigitgateError
from digitgate.hardware.panel.settings import PanelSettings


class NumberDoesNotFit(DigitgateError):
    pass


class CardData(NamedTuple):
    data: bytes  # the first bit is the top one of the first byte
    bits: int


def encode(settings: PanelSettings, number: int) -> CardData:
    facility_bits, number_bits = settings.widths
    if not 0 <= number < settings.numbers:  # cut short, it would be someone else's number
        raise NumberDoesNotFit(f"the panel number {number} does not fit {settings.format}")
    value, bits = (settings.facility << number_bits) | number, facility_bits + number_bits
    if settings.format != "raw":
        half = (bits + 1) // 2  # in 37 bits, both parities cover the middle bit
        even, odd = (value >> (bits - half)).bit_count() % 2, 1 - (value % 2**half).bit_count() % 2
        value, bits = (even << (bits + 1)) | (value << 1) | odd, bits + 2
    return CardData((value << (-bits % 8)).to_bytes((bits + 7) // 8), bits)
