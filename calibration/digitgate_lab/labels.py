"""`labels.csv`, as people and spreadsheets save it: whose scan each file is, and from which visit."""

import csv
import io
import unicodedata
from dataclasses import dataclass
from pathlib import Path

from digitgate.errors import DigitgateError
from digitgate.files import read_limited

LIMIT = 16 << 20
DELIMITERS = ",;\t|"
HEADER_WITHIN = 20  # lines; a title may stand above it
ONLY_VISIT = "1"


@dataclass(frozen=True)
class Label:
    line: int
    file: str
    subject: str
    visit: str


def read_labels(path: Path) -> list[Label]:
    try:
        text = read_limited(path, LIMIT).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise DigitgateError(f"{path} is not UTF-8 text: save it as 'CSV UTF-8'") from error
    try:
        return parse_labels(text)
    except (ValueError, csv.Error) as error:
        raise DigitgateError(f"{path}: {error}") from error


def tidy(text: str) -> str:
    """One spelling of what looks the same. macOS stores an accent apart from its letter."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def parse_labels(text: str) -> list[Label]:
    lines = io.StringIO(text, newline=None).readlines()
    above, delimiter, header = _header(lines)
    rows = csv.reader(lines[above:], delimiter=delimiter, skipinitialspace=True)
    labels = []
    for row in rows:
        cells, line = [tidy(cell) for cell in row], above + rows.line_num
        if not any(cells) or [cell.casefold() for cell in cells] == header:
            continue
        if any(cells[len(header) :]):
            raise ValueError(f"line {line} has more cells than the header: put quotes round any {delimiter!r}")
        named = dict(zip(header, cells, strict=False))
        for column in ("file", "subject", "visit"):
            if column in header and not named.get(column):
                raise ValueError(f"line {line} has no {column}: fill it in, or delete the line")
        file = named["file"].replace("\\", "/").removeprefix("./")
        labels.append(Label(line, file, named["subject"], _visit(named.get("visit", ONLY_VISIT))))
    return labels


def _visit(text: str) -> str:
    """01, 1,0 and 1.00E+00 are all visit 1. Any other text, such as a date, names a visit as it stands."""
    try:
        number = float(text.replace(",", "."))
    except ValueError:
        return text
    return str(int(number)) if number.is_integer() and abs(number) < 2**53 else text


def _header(lines: list[str]) -> tuple[int, str, list[str]]:
    for number, line in enumerate(lines[:HEADER_WITHIN], 1):
        for delimiter in DELIMITERS:
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
            header = [tidy(cell).casefold() for cell in cells]
            if {"file", "subject"} <= set(header):
                if twice := [column for column in ("file", "subject", "visit") if header.count(column) > 1]:
                    raise ValueError(f"line {number} has the column '{twice[0]}' twice: keep one")
                if "visit" not in header and (
                    others := [name for name in header if name not in ("", "file", "subject")]
                ):
                    raise ValueError(
                        f"line {number} has no column 'visit', but has {others[0]!r}: rename that column, or delete it"
                    )
                return number, delimiter, header
    raise ValueError("no header names the columns: start the file with the line file,subject,visit")
