"""Keeps a trouble that repeats from filling a log."""

import time

QUIET = 3600.0  # seconds
REMEMBERED = 10_000


class Once:
    def __init__(self) -> None:
        self._seen: dict[object, float] = {}

    def is_new(self, trouble: object) -> bool:
        """True the first time, and again only after an hour without it."""
        now, last = time.monotonic(), self._seen.pop(trouble, None)
        self._seen[trouble] = now
        if len(self._seen) > REMEMBERED:
            del self._seen[next(iter(self._seen))]
        return last is None or now - last > QUIET
