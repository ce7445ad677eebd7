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
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # what spreadsheets save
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
        raise DigitgateError(f"{path} has no header with a 'name' column in its first {HEADER_WITHIN} rows")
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
    from charset_normalizer import from_bytes  # not at the top: `parse_name` and the like should load quickly

    decoded = from_bytes(content, cp_isolation=_ENCODINGS, threshold=100, preemptive_behaviour=False).best()
    if decoded is None:
        raise DigitgateError(f"{path} is neither a workbook nor text; save it as xlsx or as CSV UTF-8")
    text = str(decoded)
    headers = {}
    for delimiter in _DELIMITERS:
        top: list[list[str]] = []
        with suppress(csv.Error):
            top.extend(islice(_split(path, text, delimiter, strict=False), HEADER_WITHIN))
        if header := Header.find(top):
            headers[delimiter] = header
    if not headers:
        return None
    delimiter = max(headers, key=lambda each: headers[each].weight)
    western = decoded.encoding == "cp1252" and not text.isascii()
    warnings = ["it is not UTF-8, and was read as Windows-1252: check the accents"] if western else []
    return Table(headers[delimiter], _below(path, text, delimiter, headers[delimiter].row), warnings)


def _below(path: Path, text: str, delimiter: str, header_row: int) -> Iterator[list[str]]:
    number = 0
    try:
        # Strictly, or a quote that is never closed would swallow the rest of the list.
        for number, row in enumerate(_split(path, text, delimiter, strict=True), 1):
            if number > header_row:
                yield row
    except csv.Error as error:
        raise DigitgateError(f"{path}, row {number + 1}: a quotation mark is misplaced or never closed") from error


def _split(path: Path, text: str, delimiter: str, strict: bool) -> Iterator[list[str]]:
    def lines() -> Iterator[str]:
        for line in io.StringIO(text, newline=""):
            if len(line) > LONGEST_LINE:
                raise DigitgateError(f"{path} has a line over the limit of {LONGEST_LINE:,} characters")
            yield line

    return csv.reader(lines(), delimiter=delimiter, skipinitialspace=True, strict=strict)
