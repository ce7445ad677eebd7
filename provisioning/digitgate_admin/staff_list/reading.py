"""From rows of text to people. A list is read whole, or not at all."""

import re
from collections.abc import Callable
from datetime import date
from functools import cache, partial
from pathlib import Path
from typing import Any

from msgspec import Struct

from digitgate.access.roster import Mode
from digitgate.errors import DigitgateError
from digitgate_admin.staff_list import values
from digitgate_admin.staff_list.columns import Header
from digitgate_admin.staff_list.dates import DateOrder, parse_date
from digitgate_admin.staff_list.export import unmarked
from digitgate_admin.staff_list.problems import BadValue, Problem, StaffListError, cell_name, quoted
from digitgate_admin.staff_list.tables import read_table

MOST_PEOPLE = 250_000
MOST_ROWS = 1_048_576  # a whole sheet; most may be empty
MOST_PROBLEMS = 1000
_BLANK = frozenset(["", "-", "--", "\u2013", "\u2014", "n/a", "na", "none", "null", "\\n"])
# An empty cell of groups means the default group, which "none" does not.
_BLANKS = {"groups": frozenset([""]), "valid_until": _BLANK | {"never"}}
_UNIQUE = ("staff_id", "badge", "number")
_FOOTER = re.compile(
    r"(grand |sub)?totals?[\s:=\d]*(people|staff|rows|records)?|\(?\d+ (people|rows|records)\)?|page \d+( of \d+)?"
    r"|end of (file|list|report)|((generated|exported|printed|prepared|created|(last )?updated)(:| (on|by|at|from)\b)"
    r"|(count|notes?|source): |(# |\* |confidential\b)).*",
    re.IGNORECASE,
)


class Person(Struct, frozen=True, gc=False):
    row: int
    name: str
    groups: tuple[str, ...] = ()
    valid_from: date | None = None
    valid_until: date | None = None
    mode: Mode | None = None
    badge: bytes = b""
    number: int | None = None
    staff_id: str = ""


class StaffList(Struct, frozen=True):
    people: list[Person]
    columns: frozenset[str]  # the fields of Person that the file has
    ignored_columns: tuple[str, ...]
    warnings: tuple[str, ...]  # whatever else was skipped or assumed


def read_staff_list(path: Path, date_order: DateOrder | None = None) -> StaffList:
    header, rows, warnings = read_table(path)
    reader, people = _RowReader(header, date_order), []
    for number, row in enumerate(rows, header.row + 1):
        if len(reader.problems) >= MOST_PROBLEMS:
            break
        if number > MOST_ROWS:
            raise DigitgateError(f"{path} is over the limit of {MOST_ROWS:,} rows")
        if not "".join(row).strip() or row == header.cells:
            continue
        if _is_footer(row, header):
            warnings.append(f"row {number} was skipped as a footer")
        elif person := reader.read(number, row):
            people.append(person)
            if len(people) > MOST_PEOPLE:
                raise DigitgateError(f"{path} is over the limit of {MOST_PEOPLE:,} people")
    if reader.problems:
        raise StaffListError(str(path), reader.problems)
    return StaffList(people, frozenset(["name", *header.value_columns]), header.ignored, tuple(warnings))


def _is_footer(row: list[str], header: Header) -> bool:
    """A row that has a name is judged by that alone: a group may well be called 'Confidential records'."""
    names = [cell for index, cell in enumerate(row) if index in header.name_columns and not cell.strip().isdigit()]
    return bool(_FOOTER.fullmatch(next(cell for cell in (*names, *row) if cell.strip()).strip()))


class _RowReader:
    def __init__(self, header: Header, date_order: DateOrder | None) -> None:
        dates = cache(partial(parse_date, order=date_order))
        parsers: dict[str, Callable[[str], object]] = {
            "groups": cache(values.parse_groups),
            "valid_from": dates,
            "valid_until": dates,
            "mode": cache(values.parse_mode),
            "badge": values.parse_badge,
            "number": values.parse_number,
            "staff_id": values.parse_staff_id,
        }
        self.problems = header.problems()
        self._names, self._columns = header.name_columns, header.value_columns
        self._width = max(index for index, cell in enumerate(header.cells, 1) if cell.strip())
        self._parsers = [(key, index, parsers[key], _BLANKS.get(key, _BLANK)) for key, index in self._columns.items()]
        self._seen: dict[str, dict[object, int]] = {field: {} for field in _UNIQUE if field in self._columns}

    def read(self, number: int, row: list[str]) -> Person | None:
        for index in range(self._width, len(row)):
            if row[index].strip():
                self._note(number, index, f"{quoted(row[index])} has no heading; add one, or quote the cell before it")
                return None
        row += [""] * (self._width - len(row))
        fields: dict[str, Any] = {"name": ""}
        try:
            fields["name"] = values.parse_name(" ".join([unmarked(row[index]) for index in self._names]))
        except BadValue as error:
            self._note(number, self._names[0], str(error))
        for field, index, parse, blanks in self._parsers:
            text = row[index].strip()
            if text.lower() not in blanks:
                try:
                    fields[field] = parse(unmarked(text))
                except BadValue as error:
                    self._note(number, index, str(error))
        person = Person(number, **fields)
        for field, seen in self._seen.items():
            if field in fields and (first := seen.setdefault(fields[field], number)) != number:
                self._note(number, self._columns[field], f"row {first} has the same {field.replace('_', ' ')}")
        if person.valid_from and person.valid_until and person.valid_until < person.valid_from:
            self._note(number, self._columns["valid_until"], f"{person.valid_until} is before {person.valid_from}")
        return person

    def _note(self, row: int, column: int, message: str) -> None:
        self.problems.append(Problem(cell_name(row, column), message))
