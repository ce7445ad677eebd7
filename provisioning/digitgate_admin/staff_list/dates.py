"""Dates in their usual spellings. One that could mean two days is never guessed."""

import re
import unicodedata
from datetime import date, timedelta
from enum import StrEnum

from digitgate_admin.staff_list.problems import BadValue, quoted


class DateOrder(StrEnum):
    DAY_FIRST = "day-first"
    MONTH_FIRST = "month-first"


# English, German, French, Spanish, Italian, Dutch and Portuguese, without accents.
_MONTHS = (
    "january januar janvier enero gennaio januari janeiro",
    "february februar fevrier febrero febbraio februari fevereiro",
    "march marz mrz mars marzo maart mrt marco",
    "april avril abril aprile",
    "may mai mayo maggio mei maio",
    "june juni juin junio giugno junho",
    "july juli juillet julio luglio julho",
    "august aout agosto augustus",
    "september septembre septiembre settembre setembro",
    "october oktober octobre octubre ottobre outubro",
    "november novembre noviembre novembro",
    "december dezember decembre diciembre dicembre dezembro",
)
_LONGEST = 60
_TIME = re.compile(r"(t|,? (at )?)\d\d?:\d\d(:\d\d([.,]\d+)?)? ?([ap]m)? ?(z|utc|gmt|[+-]\d\d(:?\d\d)?)?$")
_WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*[.,]* ")
_FILLER = re.compile(r"(?<=\d)(st|nd|rd|th|er)\b|\b(of|de)\b")
_YEAR_FIRST = re.compile(r"(\d{4})(?:(\d\d)(\d\d)|[-/. ]+(\d\d?)[-/. ]+(\d\d?)\.?)")
_YEAR_LAST = re.compile(r"(\d\d?) ?([-/. ]) ?(\d\d?) ?\2 ?(\d{4}|\d\d)\.?")
_DAY_COUNT = re.compile(r"([3-7]\d{4})([.,]\d+)?")  # a date cell that lost its format: 1982 to 2119
_SPREADSHEET_EPOCH = date(1899, 12, 30)


def parse_date(text: str, order: DateOrder | None = None) -> date:
    try:
        found = _read(text, order)
    except ValueError:
        found = None
    if found is None or found.year < 1900:
        told = f" when read {order}" if order else ""
        raise BadValue(f"{quoted(text.strip())} is not a date{told}; write it as YYYY-MM-DD")
    return found


def _read(text: str, order: DateOrder | None) -> date | None:
    plain = " ".join(text.lower().split())
    if len(plain) > _LONGEST:
        return None
    plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", re.sub("[\u2010-\u2015\u2212]", "-", plain)))
    plain = _WEEKDAY.sub("", _TIME.sub("", plain))
    if match := _YEAR_FIRST.fullmatch(plain):
        return date(*(int(part) for part in match.groups() if part))
    if match := _DAY_COUNT.fullmatch(plain):
        return _SPREADSHEET_EPOCH + timedelta(int(match[1]))
    if match := _YEAR_LAST.fullmatch(plain):
        if match[2] == "-" and len(match[4]) == 2:
            raise BadValue(f"{quoted(plain)} does not show which part is the year; write it as YYYY-MM-DD")
        # Dots are the habit of countries that put the day first.
        order = order or (DateOrder.DAY_FIRST if match[2] == "." else None)
        return _numeric(plain, int(match[1]), int(match[3]), _year(match[4]), order)
    return _worded(_FILLER.sub("", plain))


def _numeric(text: str, first: int, second: int, year: int, order: DateOrder | None) -> date:
    if order == DateOrder.DAY_FIRST or (order is None and first > 12):
        return date(year, second, first)
    month_first = date(year, first, second)
    if order is None and first != second and second <= 12:
        raise BadValue(
            f"{quoted(text)} is ambiguous: it could be {date(year, second, first):%-d %B} or {month_first:%-d %B}; "
            "write it as YYYY-MM-DD or, for a whole list, pass --dates day-first or --dates month-first"
        )
    return month_first


def _worded(text: str) -> date | None:
    words, numbers = re.findall(r"[^\W\d]+", text), re.findall(r"\d+", text)
    if len(words) != 1 or len(words[0]) < 3 or len(numbers) != 2:
        return None
    months = [month for month, names in enumerate(_MONTHS, 1) if f" {words[0]}" in f" {names}"]
    day, year = reversed(numbers) if len(numbers[0]) == 4 else numbers
    return date(_year(year), months[0], int(day)) if len(months) == 1 and len(day) <= 2 else None


def _year(digits: str) -> int:
    if len(digits) == 2 and int(digits) < 69:  # POSIX reads the rest as 19xx, and a person may mean 20xx
        return 2000 + int(digits)
    if len(digits) != 4:
        raise ValueError(digits)
    return int(digits)
