"""The ways in which a virtual device can be told to break."""

from enum import StrEnum


class Fault(StrEnum):
    HANG = "hang"
    VANISH = "vanish"
    JAM = "jam"  # this and the rest are a scanner's only
    HALF_IMAGE = "half image"
    FROZEN = "frozen"
