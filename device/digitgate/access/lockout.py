"""The growing delay after failed matches (NIST SP 800-63B), and what else a door keeps across a restart."""

from collections.abc import Mapping
from dataclasses import dataclass, field

ALLOWED_FAILURES = 5
FIRST_DELAY = 30  # seconds; it doubles with each further failure
LONGEST_DELAY = 900
NO_CARD = "fingers"  # failures without a card are counted under this, and so never against a holder


def delay(failures: int) -> int:
    doublings = min(failures - ALLOWED_FAILURES, 16)
    return 0 if doublings < 0 else min(FIRST_DELAY << doublings, LONGEST_DELAY)


@dataclass(frozen=True)
class Memory:
    lockdown: bool = False
    lockdown_serial: int = 0  # the site's last order that was obeyed
    failures: Mapping[str, int] = field(default_factory=dict)  # in a row, by holder
    # A delay that a restart interrupts begins again: the wall clock cannot be trusted to say how much was served.
    delayed: frozenset[str] = frozenset()
    lockdown_is_local: bool = False  # ordered at this door, so that no late order of the site lifts it
