"""Finding the header, and what each of its columns means."""

import difflib
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from digitgate_admin.staff_list.problems import Problem, cell_name, quoted

HEADER_WITHIN = 50  # rows
MOST_COLUMNS = 500
_HEADINGS = {
    "name": "name, names, full name, display name, employee name, staff name, person, holder",
    "first": "first name, given name, forename",
    "last": "last name, surname, family name",
    "groups": "groups, group, access groups, access group",
    "valid_from": "valid from, from, start, starts, start date",
    "valid_until": "valid until, valid to, valid till, valid through, valid thru, until, end, ends, end date, "
    "expires, expires on, expiry, expiry date, expiration, expiration date",
    "mode": "mode",
    "badge": "badge, badge number, badge no, badge id, badge serial, serial, serial number, uid, card uid, csn",
    "number": "panel number, panel no, number, credential number",
    "staff_id": "staff id, staff number, staff no, employee id, employee number, employee no, personnel number",
}
_FIELDS = {heading.replace(" ", ""): field for field, headings in _HEADINGS.items() for heading in headings.split(", ")}
_NEAR_MISS = 0.88
_RESTRICTING = ("validuntil", "validfrom", "groups")  # to overlook one of these would widen access


def _bare(heading: str) -> str:
    """Without case, accents, punctuation, or a remark in brackets."""
    return re.sub(r"\([^()]*\)|[\W_]", "", unicodedata.normalize("NFKD", heading[:100]).lower())


@dataclass(frozen=True)
class Header:
    row: int
    cells: Sequence[str]
    fields: Sequence[str | None]  # for each cell

    @classmethod
    def find(cls, rows: Sequence[Sequence[str]]) -> Self | None:
        """Among the first rows, the likeliest that has a column for names."""
        headers = (
            cls(number, row, [_FIELDS.get(_bare(cell)) for cell in row[:MOST_COLUMNS]])
            for number, row in enumerate(rows[:HEADER_WITHIN], 1)
        )
        return max((header for header in headers if header.name_columns), key=lambda each: each.weight, default=None)

    @property
    def weight(self) -> tuple[int, int]:
        return len(set(self.fields) - {None}), len(self.cells)

    @property
    def name_columns(self) -> list[int]:
        """One, or two to be joined. Beside a first name or a surname, a bare "name" is the other half."""
        found = {field: self.fields.index(field) for field in ("first", "name", "last") if field in self.fields}
        if "name" not in found:
            return list(found.values()) if len(found) == 2 else []
        halves = len(found) == 2 and _bare(self.cells[found["name"]]) == "name"
        return list(found.values()) if halves else [found["name"]]

    @property
    def value_columns(self) -> dict[str, int]:
        return {field: index for index, field in enumerate(self.fields) if field not in (None, "first", "name", "last")}

    @property
    def ignored(self) -> tuple[str, ...]:
        read = {*self.name_columns, *self.value_columns.values()}
        return tuple(
            quoted(cell.strip())[1:-1] for index, cell in enumerate(self.cells) if cell.strip() and index not in read
        )

    def problems(self) -> list[Problem]:
        problems = []
        for index, (cell, field) in enumerate(zip(self.cells, self.fields, strict=False)):
            message = ""
            if field is None:
                close = difflib.get_close_matches(_bare(cell), _RESTRICTING, 1, _NEAR_MISS)
                if close and _FIELDS[close[0]] not in self.fields:
                    message = f"{quoted(cell)} looks like {_FIELDS[close[0]].replace('_', ' ')!r}; correct or rename it"
            elif (first := self.fields.index(field)) != index:
                message = f"{quoted(cell)} means the same as {cell_name(self.row, first)}; rename or remove one of them"
            if message:
                problems.append(Problem(cell_name(self.row, index), message))
        return problems
