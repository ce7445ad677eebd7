"""Times and durations, as people type them."""

import calendar
import re
from datetime import date, datetime, time, timedelta
from typing import NamedTuple

from digitgate.errors import DigitgateError

UNITS = {
    1: "s sec secs second seconds",
    60: "m min mins minute minutes",
    3600: "h hr hrs hour hours",
    86400: "d day days",
    604800: "w week weeks",
}
SECONDS = {word: seconds for seconds, words in UNITS.items() for word in words.split()}
AMOUNT = r"([0-9]{1,6}(?:\.[0-9]{1,3})?) ?([a-z]+) ?"
CLOCK = re.compile(r"(?:^|,? (?:at )?)([0-9]{1,2})(?=:| ?[ap]m)(?::([0-9]{2}))?(?::([0-9]{2}))? ?([ap]m)?$")
ISO_MOMENT = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}(t[0-9].*| [0-9:.]+ ?(z|[+-][0-9:]+))")
WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
LONGEST = 60  # characters
EXAMPLES = "try friday, yesterday 14:30, 2027-01-04, 2027-01 or 2h"


class BadTime(DigitgateError):
    pass


class Period(NamedTuple):
    """In seconds since 1970, without its end. A moment starts and ends at once."""

    start: float
    end: float


def parse_duration(text: str) -> float | None:
    """Seconds, for such as 30s, 1h30m or '2 days'. A bare number is no duration: its unit would be a guess."""
    text = " ".join(text.lower().split())
    if len(text) > LONGEST or not re.fullmatch(f"(?:{AMOUNT})+", text):
        return None
    amounts = re.findall(AMOUNT, text)
    if any(unit not in SECONDS for _, unit in amounts):
        return None
    return sum(float(count) * SECONDS[unit] for count, unit in amounts)


def parse_period(text: str, now: datetime) -> Period:
    """A day or a month stands for the whole of it, in the time zone of `now`."""
    words = " ".join(text.lower().split())
    if len(words) > LONGEST:
        raise BadTime(f"that is too long for a time: {EXAMPLES}")
    ago = 0 if words == "now" else parse_duration(words.removeprefix("-").removesuffix(" ago"))
    if ago is not None:
        return Period(now.timestamp() - ago, now.timestamp() - ago)
    try:
        start, end = _bounds(words, now.date())
        return Period(*(moment.replace(tzinfo=moment.tzinfo or now.tzinfo).timestamp() for moment in (start, end)))
    except (ValueError, OverflowError) as error:
        raise BadTime(f"cannot read the time {text!r}: {error}; {EXAMPLES}") from error


def _bounds(words: str, today: date) -> tuple[datetime, datetime]:
    if ISO_MOMENT.fullmatch(iso := re.sub(" (utc|gmt)$", "z", words)):
        moment = datetime.fromisoformat(iso.upper())
        return moment, moment
    if clock := CLOCK.search(words):
        moment = datetime.combine(_day(words[: clock.start()] or "today", today), _time_of_day(clock))
        return moment, moment
    if re.fullmatch(r"[0-9]{4}-[0-9]{2}", words):
        first = date.fromisoformat(f"{words}-01")
        days = calendar.monthrange(first.year, first.month)[1]
    else:
        first, days = _day(words, today), 1
    start = datetime.combine(first, time())
    return start, start + timedelta(days)


def _time_of_day(clock: re.Match[str]) -> time:
    hour, minute, second = (int(number or 0) for number in clock.groups()[:3])
    return time(hour_of_day(hour, clock[4]), minute, second)


def hour_of_day(hour: int, half: str | None) -> int:
    """`half` is am, pm, or nothing for a 24-hour clock."""
    if half and not 1 <= hour <= 12:
        raise ValueError(f"there is no {hour} {half}")
    return hour % 12 + 12 * (half == "pm") if half else hour


def _day(words: str, today: date) -> date:
    if words in ("today", "yesterday"):
        return today - timedelta(words == "yesterday")
    name = words.removeprefix("last ")
    for number, weekday in enumerate(WEEKDAYS):
        if len(name) >= 3 and weekday.startswith(name):
            return today - timedelta((today.weekday() - number) % 7 or 7 * (name != words))
    if ":" in words or (words.isdigit() and len(words) != len("YYYYMMDD")):
        # A staff list's reader would drop the hour, or count days from 1900.
        raise ValueError(f"{words!r} is not a day")
    from digitgate_admin.staff_list import BadValue, parse_date

    try:
        return parse_date(words)
    except BadValue as error:
        raise ValueError(str(error).partition(";")[0]) from error
