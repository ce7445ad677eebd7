"""Weekly hours as a technician types them: `mon-fri 08:00-18:00`, `sat,sun 22-6`, `daily 0-24 +holidays`."""

import re
from datetime import time

from digitgate.access.schedule import Span
from digitgate.errors import DigitgateError
from digitgate_admin.cli.times import WEEKDAYS, hour_of_day

_SETS = {"daily": range(7), "weekdays": range(5), "weekends": range(5, 7), "weekend": range(5, 7)}
_TIME = r"([0-9]{1,2})(?:[:.h]([0-9]{2}))?(am|pm)?"
_HOURS = re.compile(rf"([a-z, -]+?):? ?{_TIME}-{_TIME}( ?\+ ?holidays)?")
_LONGEST = 200


class BadHours(DigitgateError):
    pass


def parse_hours(text: str) -> Span:
    words = " ".join(text[:_LONGEST].lower().split())
    words = re.sub(r" (?=[ap]m\b)", "", re.sub(" ?[-\u2013\u2014] ?| to ", "-", words))
    try:
        if len(text) > _LONGEST or not (match := _HOURS.fullmatch(words)):
            raise ValueError("give days, then a start and an end")
        days = frozenset(day for part in re.split("[, ]+", match[1].strip(", ")) for day in _days(part))
        if bool(match[4]) != bool(match[7]):
            raise ValueError("write am or pm after both times, or after neither")
        start, end = _time(*match.group(2, 3, 4)), _time(*match.group(5, 6, 7))
        if match[2] == "24":
            raise ValueError("a day starts at 00:00")
        if start == end != time():
            raise ValueError("it ends when it starts; a whole day is 00:00-24:00")
        # "9-5" is meant as office hours, and would hold all night.
        if not match[4] and len(match[5]) == 1 and end < start <= time(12):
            raise ValueError(f"write {end.hour + 12}:{end:%M} for the afternoon, or {end:%H:%M} for the next morning")
    except ValueError as error:
        raise BadHours(f"{text[:_LONGEST]!r} is not like 'mon-fri 08:00-18:00': {error}") from error
    return Span(days, start, end, on_holidays=bool(match[8]))


def spell_hours(span: Span) -> str:
    runs: list[list[int]] = []
    for day in sorted(span.days):
        if runs and runs[-1][-1] == day - 1:
            runs[-1][1:] = [day]
        else:
            runs.append([day])
    days = "daily" if len(span.days) == 7 else ",".join("-".join(WEEKDAYS[day][:3] for day in run) for run in runs)
    end = "24:00" if span.end == time() else f"{span.end:%H:%M}"
    return f"{days} {span.start:%H:%M}-{end}{' +holidays' * span.on_holidays}"


def _days(part: str) -> list[int]:
    if part in _SETS:
        return list(_SETS[part])
    first, dash, last = part.partition("-")
    start = _day(first)
    return [(start + step) % 7 for step in range((_day(last if dash else first) - start) % 7 + 1)]


def _day(word: str) -> int:
    for number, name in enumerate(WEEKDAYS):
        if len(word) >= 2 and name.startswith(word):
            return number
    raise ValueError(f"{word!r} is not a day")


def _time(hours: str, minutes: str | None, half: str | None) -> time:
    hour, minute = hour_of_day(int(hours), half), int(minutes or 0)
    return time() if (hour, minute) == (24, 0) else time(hour, minute)
