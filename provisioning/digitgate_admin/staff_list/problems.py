"""What can be wrong with a value, and with a list."""

from typing import NamedTuple

from digitgate.errors import DigitgateError

_SHOWN_PROBLEMS = 20
_SHOWN_CHARACTERS = 40


class BadValue(DigitgateError):
    pass


class Problem(NamedTuple):
    cell: str
    message: str


class StaffListError(DigitgateError):
    def __init__(self, name: str, problems: list[Problem]) -> None:
        lines = [f"{name} cannot be read as it is:"]
        lines += [f"  cell {cell}: {message}" for cell, message in problems[:_SHOWN_PROBLEMS]]
        if len(problems) > _SHOWN_PROBLEMS:
            lines.append(f"  and {len(problems) - _SHOWN_PROBLEMS:,} more")
        super().__init__("\n".join(lines))
        self.problems = problems


def quoted(text: str) -> str:
    """Short, and with control characters spelled out, so that it is safe on a terminal."""
    return repr(text if len(text) <= _SHOWN_CHARACTERS else text[:_SHOWN_CHARACTERS] + "...")


def cell_name(row: int, column: int) -> str:
    """As a spreadsheet names it. Rows count from 1, columns from 0."""
    letters = ""
    while column >= 0:
        letters, column = chr(ord("A") + column % 26) + letters, column // 26 - 1
    return f"{letters}{row}"
