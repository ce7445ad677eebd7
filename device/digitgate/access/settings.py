"""The parts of a door's config that its rules depend on. Times are in seconds."""

from typing import Annotated

from msgspec import Meta, Struct

from digitgate.access.roster import Mode


class Timing(Struct, frozen=True):
    settle: Annotated[float, Meta(ge=0, le=10)] = 1.0  # from the touch to the scan, for the hand to come to rest
    again: Annotated[float, Meta(ge=0.1, le=10)] = 1.5  # from a bad scan to the next
    scans_per_touch: Annotated[int, Meta(ge=1, le=10)] = 4
    entry: Annotated[float, Meta(ge=1, le=120)] = 30  # a touch is void after this
    unlock: Annotated[float, Meta(ge=0.05, le=60)] = 5
    long_unlock: Annotated[float, Meta(ge=0.05, le=120)] = 15
    held_open: Annotated[float, Meta(ge=0.1, le=3600)] = 30
    alarm: Annotated[float, Meta(ge=0.1, le=3600)] = 30  # the alarm output's time for a forced door or a lockout
    glass_check: Annotated[float, Meta(ge=0.1, le=86400)] = 900  # idle time before the empty glass is scanned


class DoorSettings(Struct, frozen=True):
    name: str
    modes: frozenset[Mode]
    timing: Timing
    panel_numbers: int = 0  # how many an access panel's card format can tell apart; 0 without a panel

    @property
    def panel_decides(self) -> bool:
        return self.panel_numbers > 0
