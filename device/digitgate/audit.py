"""An event as it is kept and sent, and a question about such events."""

import os
import time
from typing import Annotated, Self

from msgspec import Meta, Struct

from digitgate.access.reports import Outcome, Report

LONGEST_DETAIL = 500
LISTED = Meta(max_length=10_000)  # SQLite takes only so many values in one statement


class LoggedEvent(Struct, frozen=True, gc=False):
    id: str  # random, so that an event which arrives twice is kept once
    time: float  # seconds since 1970
    trusted: bool  # whether the clock was
    door: str  # empty for a change made at the desk
    outcome: Outcome
    reason: str
    holder: str = ""
    user: str = ""
    detail: str = ""

    @classmethod
    def stamp(cls, report: Report, door: str, trusted: bool, wall: float | None = None) -> Self:
        user, detail = printable(report.user), printable(report.detail[:LONGEST_DETAIL])
        identity, moment = os.urandom(10).hex(), time.time() if wall is None else wall
        return cls(identity, moment, trusted, door, report.outcome, report.reason, report.holder, user, detail)

    @property
    def sentence(self) -> str:
        parts = [
            f"{self.outcome}: {self.reason}",
            self.holder and f", holder {self.holder}",
            self.user and f", by {self.user}",
            self.detail and f" ({self.detail})",
        ]
        return "".join(parts)


class Query(Struct, frozen=True):
    """Empty fields match everything."""

    holders: Annotated[tuple[str, ...], LISTED] = ()
    outcomes: Annotated[tuple[Outcome, ...], LISTED] = ()
    doors: Annotated[tuple[str, ...], LISTED] = ()
    reason: str | None = None
    since: float | None = None
    until: float | None = None
    limit: Annotated[int, Meta(ge=0, le=2**63 - 1)] | None = None


def printable(text: str) -> str:
    """Text from outside, made safe for one line of a log or a terminal."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)
