"""A CSV file or a workbook, as rows of text under a header."""

import csv
import io
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import msgspec

from digitgate.errors import DigitgateError
from digitgate.files import read_limited
from digitgate_admin.staff_list.columns import HEADER_WITHIN, Header
from digitgate_admin.staff_list.problems import quoted

MOST_BYTES = 50_000_000
LONGEST_LINE = 100_000
_ZIP, _COMPOUND_FILE = b"PK\3\4", b"\xd0\xcf\x11\xe0"
_ENCODINGS = ["utf-8", "windows-1252"]  # what spreadsheets save without a byte-order mark
_DELIMITERS = "\t,;|"  # a lone column takes the first, so that a comma in a name stays there


class Table(NamedTuple):
    header: Header
    rows: Iterator[list[str]]  # those below the header
    warnings: list[str]


def read_table(path: Path) -> Table:
    content = read_limited(path, MOST_BYTES)
    if content.startswith(_COMPOUND_FILE):
        raise DigitgateError(f"{path} is an old xls file, or has a password; save it as xlsx or CSV, without one")
    table = _from_workbook(path, content) if content.startswith(_ZIP) else _from_text(path, content)
    if table is None:
        raise DigitgateError(
            f"{path} is no staff list: it must be CSV or xlsx, with a header that has a 'name' column "
            f"in its first {HEADER_WITHIN} rows"
        )
    return table


def _from_workbook(path: Path, content: bytes) -> Table | None:
    program = [sys.executable, "-P", str(Path(__file__).with_name("workbook.py"))]
    result = subprocess.run(program, input=content, capture_output=True, check=False)
    if result.returncode:
        said = result.stderr.decode(errors="replace").strip()
        reason = said if said.startswith("it ") else "it is damaged, or a sheet is too large; save the list as CSV"
        raise DigitgateError(f"cannot read {path}: {reason}")
    sheets = msgspec.msgpack.decode(result.stdout, type=dict[str, list[list[str]]])
    lists = {name: header for name, rows in sheets.items() if (header := Header.find(rows))}
    if len(lists) > 1:
        names = ", ".join(map(quoted, islice(lists, 5)))
        raise DigitgateError(f"{path} has a list of names on several sheets ({names}); hide or delete all but one")
    for name, header in lists.items():
        warnings = [f"only the sheet {quoted(name)} was read"] if len(sheets) > 1 else []
        return Table(header, iter(sheets[name][header.row :]), warnings)
    return None


def _from_text(path: Path, content: bytes) -> Table | None:
    from bs4.dammit import UnicodeDammit  # not at the top: `parse_name` and the like should load quickly

    decoded = UnicodeDammit(content, user_encodings=_ENCODINGS)
    text = decoded.unicode_markup or ""
    lines = io.StringIO(text, newline="")
    headers = {}
    for delimiter in _DELIMITERS:
        lines.seek(0)
        top: list[list[str]] = []
        with suppress(csv.Error):
            top.extend(islice(_split(path, lines, delimiter, strict=False), HEADER_WITHIN))
        if header := Header.find(top):
            headers[delimiter] = header
    if not headers:
        return None
    delimiter = max(headers, key=lambda each: headers[each].weight)
    encoding = decoded.original_encoding or "utf-8"
    warnings = [] if encoding.startswith("utf") else [f"it is not UTF-8, and was read as {encoding}: check the accents"]
    return Table(headers[delimiter], _below(path, lines, delimiter, headers[delimiter].row), warnings)


def _below(path: Path, lines: io.StringIO, delimiter: str, number: int) -> Iterator[list[str]]:
    """The rows after the one with this number."""
    lines.seek(0)
    list(islice(_split(path, lines, delimiter, strict=False), number))
    try:
        # Strictly, or a quote that is never closed would swallow the rest of the list.
        for row in _split(path, lines, delimiter, strict=True):
            number += 1
            yield row
    except csv.Error as error:
        raise DigitgateError(f"{path}, row {number + 1}: a quotation mark is misplaced or never closed") from error


def _split(path: Path, lines: Iterator[str], delimiter: str, strict: bool) -> Iterator[list[str]]:
    def bounded(line: str) -> str:
        if len(line) > LONGEST_LINE:
            raise DigitgateError(f"{path} has a line over the limit of {LONGEST_LINE:,} characters")
        return line

    return csv.reader(map(bounded, lines), delimiter=delimiter, skipinitialspace=True, strict=strict)
