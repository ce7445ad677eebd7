"""A program that turns the workbook on its input into rows of text, by sheet.

It runs apart, under limits of memory and time, because a small workbook can describe an enormous sheet.
"""

import io
import re
import resource
import sys
import zipfile
from datetime import date

import msgspec
from python_calamine import CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

MOST_UNPACKED_BYTES = 300_000_000
MOST_MEMORY = 1_000_000_000
MOST_SECONDS = 30
_EXACT_BELOW = 1e15  # a spreadsheet keeps 15 digits
# Some programs write a formula without its result. Such a cell must not pass for an empty one.
_UNCALCULATED = re.compile(
    rb'<c r="([A-Z]{1,3})(\d{1,7})"(?![^<>]*t="str")[^<>]*><f[^<]*(?:</f>)?(?:<v ?/>|<v></v>)?</c>'
)


def read_sheets(content: bytes) -> dict[str, list[list[str]]]:
    archive = zipfile.ZipFile(io.BytesIO(content))
    if "xl/workbook.xml" not in archive.namelist():
        sys.exit("it is not an xlsx workbook; save it as xlsx or as CSV")
    if sum(member.file_size for member in archive.infolist()) > MOST_UNPACKED_BYTES:
        sys.exit(f"it unpacks to more than the limit of {MOST_UNPACKED_BYTES:,} bytes")
    workbook, sheets = CalamineWorkbook.from_filelike(io.BytesIO(content)), {}
    for position, about in enumerate(workbook.sheets_metadata, 1):
        if about.typ != SheetTypeEnum.WorkSheet or about.visible != SheetVisibleEnum.Visible:
            continue
        sheet = workbook.get_sheet_by_name(about.name, load_merged_cells=True)
        rows = [list(map(_text, row)) for row in sheet.to_python(skip_empty_area=False, preserve_errors=True)]
        if (part := f"xl/worksheets/sheet{position}.xml") in archive.namelist():
            _mark_uncalculated(rows, archive.read(part))
        for (top, left), (bottom, _) in sheet.merged_cell_ranges:
            for row in rows[top + 1 : bottom + 1]:  # a cell merged down a column speaks for each of its rows
                row[left : left + 1] = rows[top][left : left + 1]
        sheets[about.name] = rows
    return sheets


def _text(value: object) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, float | int) and not isinstance(value, bool):
        return f"{value:.15g}" if abs(value) < _EXACT_BELOW else f"{value:E}"
    if isinstance(value, date):
        return value.isoformat()
    return value.value if isinstance(value, CellError) else str(value)


def _mark_uncalculated(rows: list[list[str]], xml: bytes) -> None:
    for match in _UNCALCULATED.finditer(xml) if b"<f" in xml else ():
        column = sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(match[1])))
        for row in rows[int(match[2]) - 1 : int(match[2])]:
            row += [""] * (column - len(row))
            row[column - 1] = "#UNCALCULATED!"


def main() -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_AS, (MOST_MEMORY, MOST_MEMORY))
    resource.setrlimit(resource.RLIMIT_CPU, (MOST_SECONDS, MOST_SECONDS))
    sys.stdout.buffer.write(msgspec.msgpack.encode(read_sheets(sys.stdin.buffer.read())))


if __name__ == "__main__":
    main()
