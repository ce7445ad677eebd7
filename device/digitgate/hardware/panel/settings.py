"""The `[panel]` section of a door's config. The Secure Channel key is a credential, and is never in here."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

# Bits of facility code and of card number: HID's H10301, H10306 and H10304.
WIEGAND_FIELDS = {"wiegand26": (8, 16), "wiegand34": (16, 16), "wiegand37": (16, 19)}


class PanelSettings(Struct, frozen=True):
    port: Annotated[str, Meta(min_length=1)]  # the RS-485 adapter
    baud: Literal[9600, 19200, 38400, 57600, 115200, 230400] = 9600
    address: Annotated[int, Meta(ge=0, le=126)] = 0
    format: Literal["wiegand26", "wiegand34", "wiegand37", "raw"] = "wiegand26"
    facility: Annotated[int, Meta(ge=0)] = 0
    bits: Annotated[int, Meta(ge=8, le=128)] = 32  # raw only: the whole length
    facility_bits: Annotated[int, Meta(ge=0, le=64)] = 0  # raw only: how many of those, in front, are the facility

    def __post_init__(self) -> None:
        if self.format != "raw" and (self.bits, self.facility_bits) != (32, 0):
            raise ValueError('bits and facility_bits apply only to format = "raw"')
        facility_bits, number_bits = self.widths
        if number_bits < 1:
            raise ValueError("facility_bits leaves no bits for the number")
        if self.facility >> facility_bits:
            raise ValueError(f"facility {self.facility} does not fit the {facility_bits} bits that the format gives it")

    @property
    def widths(self) -> tuple[int, int]:
        """How many bits the facility code and the number take."""
        return WIEGAND_FIELDS.get(self.format, (self.facility_bits, self.bits - self.facility_bits))

    @property
    def numbers(self) -> int:
        """How many the format holds, counting from 0."""
        return 1 << self.widths[1]
