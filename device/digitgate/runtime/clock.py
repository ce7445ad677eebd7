"""The time, and whether it can be believed. A board with no clock chip boots to a plausible but stale date."""

import ctypes
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from digitgate.access.events import Now

PLAUSIBLE = range(*(int(datetime(year, 1, 1, tzinfo=UTC).timestamp()) for year in (2026, 2100)))
TOLERANCE = 120  # seconds of disagreement with the clock chip, or of a sudden step
RECHECK = 2.0  # seconds; reading a clock chip takes a bus transfer
_TIME_ERROR = 5  # adjtimex(2): not synchronised
_TIMEX_BYTES = 256  # more than struct timex; all zero only reads


def is_synchronised() -> bool:
    """Whether NTP steers the clock now. Setting the time by hand clears the kernel's flag."""
    return 0 <= int(ctypes.CDLL(None).adjtimex(ctypes.create_string_buffer(_TIMEX_BYTES))) < _TIME_ERROR


def chip_agrees(wall: float, chips: Path = Path("/sys/class/rtc")) -> bool:
    for chip in chips.glob("*/since_epoch"):
        with suppress(OSError, ValueError):  # a chip whose battery is flat refuses to be read
            if abs(int(chip.read_text()) - wall) < TOLERANCE:
                return True
    return False


def is_vouched_for(wall: float) -> bool:
    return is_synchronised() or chip_agrees(wall)


class Clock:
    """Once NTP or a clock chip has vouched for the time, it stays trusted until it jumps."""

    def __init__(
        self, wall: Callable[[], float] = time.time, vouched: Callable[[float], bool] = is_vouched_for
    ) -> None:
        self.wall, self._vouched = wall, vouched
        self._offset: float | None = None  # from the monotonic clock, while trusted
        self._recheck_at = 0.0

    @property
    def trusted(self) -> bool:
        return self.now().wall is not None

    def now(self) -> Now:
        ticks, wall = time.monotonic(), self.wall()
        trusted = self._offset is not None and abs(wall - ticks - self._offset) < TOLERANCE
        if not trusted and ticks >= self._recheck_at:
            trusted = int(wall) in PLAUSIBLE and self._vouched(wall)
            self._recheck_at = ticks if trusted else ticks + RECHECK
        self._offset = wall - ticks if trusted else None
        return Now(ticks, datetime.fromtimestamp(wall, UTC) if trusted else None)
