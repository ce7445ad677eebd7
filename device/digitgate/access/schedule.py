"""Groups, weekly hours and holidays, on the wall clock of the site's time zone."""

from datetime import date, datetime, time, timedelta
from typing import Annotated
from zoneinfo import ZoneInfo

from msgspec import Meta, Struct, field

from digitgate.access.roster import DEFAULT_GROUP

Weekday = Annotated[int, Meta(ge=0, le=6)]  # Monday is 0


class Span(Struct, frozen=True):
    """Weekly hours. A span that does not end after its start runs past midnight, and belongs to the day it began."""

    days: frozenset[Weekday]
    start: time
    end: time
    on_holidays: bool = False

    def covers(self, local: datetime, holidays: frozenset[date]) -> bool:
        clock, day = local.time(), local.date()
        if self.start < self.end:
            inside = self.start <= clock < self.end
        else:
            inside = clock >= self.start or clock < self.end
            day -= timedelta(days=clock < self.start)
        return inside and day.weekday() in self.days and (self.on_holidays or day not in holidays)


class Group(Struct, frozen=True):
    doors: frozenset[str] | None = None  # None is every door
    hours: tuple[Span, ...] | None = None  # None is always, and needs no clock


class Rules(Struct, frozen=True):
    time_zone: str = "UTC"
    groups: dict[str, Group] = field(default_factory=lambda: {DEFAULT_GROUP: Group()})
    holidays: frozenset[date] = frozenset()
    unlocked: dict[str, tuple[Span, ...]] = {}  # by door: the hours in which it stands unlocked

    def __post_init__(self) -> None:
        try:
            ZoneInfo(self.time_zone)
        except (KeyError, OSError, ValueError) as error:
            raise ValueError(f"{self.time_zone!r} is not a time zone, such as Europe/Paris") from error

    def local(self, moment: datetime) -> datetime:
        return moment.astimezone(ZoneInfo(self.time_zone))

    def within(self, hours: tuple[Span, ...], moment: datetime) -> bool:
        local = self.local(moment)
        return any(span.covers(local, self.holidays) for span in hours)
