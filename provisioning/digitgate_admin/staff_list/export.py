"""CSV whose text stays text when a spreadsheet opens it."""

import csv
import re
from collections.abc import Iterable
from typing import TextIO

# What a spreadsheet would run as a formula, or turn into a number, a date or a truth value.
_CONVERTED = re.compile(
    r"""'*(
        \s*[=+\-@\uff1d\uff0b\uff0d\uff20] | [\t\r\n]
        | \s*( [.,$(]?\d[\d\s.,:/%)-]*(e[+-]?\d+)? | true | false
             | (\d+[ -]?)?(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}[ -]?\d[\d, -]* )\Z
    )""",
    re.IGNORECASE | re.VERBOSE,
)


def write_csv(file: TextIO, rows: Iterable[Iterable[object]]) -> None:
    """Give numbers and dates as such: a string that looks like one is marked as text, with an apostrophe."""
    file.write("\ufeff")  # without it, Excel misreads accents
    # Quoting everything keeps a cell whole in a spreadsheet that splits at semicolons or tabs too.
    csv.writer(file, quoting=csv.QUOTE_ALL).writerows(map(_cell, row) for row in rows)


def unmarked(text: str) -> str:
    """The text that `write_csv` was given."""
    return text[1:] if text.startswith("'") and _CONVERTED.match(text) else text


def _cell(value: object) -> object:
    if isinstance(value, bytes):
        return value.hex(":").upper()
    if isinstance(value, tuple | list):
        value = "; ".join(map(str, value))
    return "'" + value if isinstance(value, str) and _CONVERTED.match(value) else value
