import io
import zipfile
from datetime import date, datetime

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import astuple

from digitgate.access.roster import Mode
from digitgate.errors import DigitgateError
from digitgate_admin.staff_list import DateOrder, StaffListError, read_staff_list, write_csv

CLEAN = "name,groups,valid until,badge\nJosé Müller,staff|lab,2027-12-31,\nZoë Núñez,lab,,04123456\n"
PEOPLE = [
    ("José Müller", ("staff", "lab"), None, date(2027, 12, 31), None, b"", None, ""),
    ("Zoë Núñez", ("lab",), None, None, None, bytes.fromhex("04123456"), None, ""),
]
ROWS = [
    ["Name", "Groups", "Valid until", "Badge"],
    ["José Müller", "Staff; Lab", datetime(2027, 12, 31, 17)],  # noqa: DTZ001
    ["Zoë Núñez", "lab", None, 4123456],
]


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("lists") / "staff"

    def read(content, order=None):
        if isinstance(content, openpyxl.Workbook):
            content.save(path)
        else:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_staff_list(path, order)

    return read


def people(staff):
    return [astuple(person)[1:] for person in staff.people]


def workbook(rows=ROWS):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    return book


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.replace(",", ";").replace("\n", "\r\n").encode("cp1252"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", ", "),
        CLEAN.replace("\n", ",,\n,,,\n \n"),
        'Staff, "north" site\n\nName,Head office\n' + CLEAN,
        "sep=;\n" + CLEAN.replace(",", ";"),
        CLEAN.replace("name,groups,valid until", "Full Name *,GROUP,Valid_Until (dd/mm/yyyy)"),
        CLEAN.replace("name", "First name,Surname").replace("José ", "José,").replace("Zoë ", "Zoë,"),
        CLEAN.replace("name", "Name,Surname").replace("José ", "José,").replace("Zoë ", "Zoë,"),
        CLEAN.replace("2027-12-31,", "31 Dec 2027").replace(",,", ",never,"),
        CLEAN + "name,groups,valid until,badge\nTotal: 2,,,\nPrinted on 5 January\n",
        CLEAN + "\nPrepared by the office\nLast updated: 5 January\n* on leave\nConfidential\nEnd of list\n",
    ],
)
def test_a_list_as_people_save_it_reads_like_a_clean_one(read, content):
    assert people(read(content)) == PEOPLE


@given(st.text(st.characters(categories=["Lu", "Ll", "Lo"]), min_size=1, max_size=30))
def test_utf_8_is_never_taken_for_another_encoding(read, letters):
    assert not read(f"name\nA {letters}\n").warnings


def test_a_comma_in_a_lone_column_is_part_of_the_name(read):
    assert [person.name for person in read("name\nMüller, José\n").people] == ["Müller, José"]


def test_a_row_with_a_name_is_no_footer_for_what_another_column_says(read):
    staff = read("groups,name,valid until\nConfidential records,Ada,2026-01-01\nConfidential\n,Total: 1\nTotal,1\n")
    assert [(person.name, person.groups) for person in staff.people] == [("Ada", ("confidential records",))]
    assert len(staff.warnings) == 3


def test_what_was_skipped_or_assumed_is_reported(read):
    staff = read("name,Désk\x1b,mode\nJosé,4,card only\nTotal\n".encode("cp1252"))
    assert (staff.columns, staff.ignored_columns) == ({"name", "mode"}, ("Désk\\x1b",))
    assert len(staff.warnings) == 2


def test_every_problem_is_named_by_its_cell(read):
    content = (
        "Staff\n\nname,valid from,valid until,mode,staff id\n"
        "A,,03/04/2027,card,7\n"
        '"B\nC",2027-02-01,2027-01-01,kard,007\n'
        ",,,badge,8\n"
        "D,,,,9,stray\n"
    )
    with pytest.raises(StaffListError, match=r"C4: '03/04/2027' is ambiguous.*3 April or 4 March.*day-first") as error:
        read(content)
    assert {problem.cell for problem in error.value.problems} == {"C4", "A5", "C5", "D5", "E5", "A6", "F7"}


@pytest.mark.parametrize(("order", "month"), [(DateOrder.DAY_FIRST, 4), (DateOrder.MONTH_FIRST, 3)])
def test_the_choice_settles_an_ambiguous_date(read, order, month):
    assert read("name,expires\nA,03/04/2027", order).people[0].valid_until.month == month


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        ("", "'name' column"),
        ("José,staff\nZoë,lab", "'name' column"),
        ("name,valid untill\nA,2027-01-01", "B1.*looks like 'valid until'"),
        ("name,expires,valid until\n", "C1.*same as B1"),
        ('name,notes\nA,"never closed\nB,\n', "row 2.*quotation mark"),
        (b"\xd0\xcf\x11\xe0" + bytes(600), "old xls"),
        (b"PK\3\4" + bytes(600), "damaged"),
        (b"\x89PNG\x81\x8d\xff", "must be CSV or xlsx"),
        pytest.param("name\n" + "," * 200_000, "limit", id="long line"),
        pytest.param("name\n" + "\n" * 1_100_000, "limit", id="many rows"),
        pytest.param("name\n" + "A\n" * 250_001, "limit", id="many people"),
    ],
)
def test_a_file_that_cannot_be_read_says_why(read, content, reason):
    with pytest.raises(DigitgateError, match=reason):
        read(content)


def test_a_file_over_the_size_limit_is_refused(tmp_path):
    with (path := tmp_path / "staff.csv").open("wb") as file:
        file.truncate(50_000_001)
    with pytest.raises(DigitgateError, match="limit"):
        read_staff_list(path)


@given(st.data())
def test_a_damaged_file_gives_a_message_or_a_list(read, data):
    start = data.draw(st.integers(0, len(CLEAN)))
    damage = data.draw(st.binary(max_size=8) | st.text('",;\t\r\n\0', max_size=4).map(str.encode))
    try:
        texts = [person.name for person in read(CLEAN.encode()[:start] + damage + CLEAN.encode()[start:]).people]
    except DigitgateError as error:
        texts = str(error).split("\n")
    assert min("".join(texts), default=" ") >= " "


def test_an_export_reads_back_the_same(read):
    header = ["name", "groups", "valid from", "valid until", "mode", "badge", "panel number", "staff id"]
    rows = [*PEOPLE, ('=cmd|"/c"!A1', ("-1", "a"), date(2027, 3, 4), None, Mode.CARD_ONLY, b"\0\0\1\2", 0, "12e5")]
    write_csv(file := io.StringIO(), [header, *rows])
    assert people(read(file.getvalue())) == rows


def test_a_workbook_reads_like_a_csv_file(read):
    book = workbook([["Staff"], [], *([None, *row] for row in ROWS)])
    book.create_sheet("Notes", 0).append(["nothing here"])
    staff = read(book)
    assert people(staff) == PEOPLE
    assert [person.row for person in staff.people] == [4, 5]


def test_a_cell_merged_down_a_column_counts_for_each_row(read):
    book = workbook()
    book.active.merge_cells("C2:C3")
    assert {person.valid_until for person in read(book).people} == {date(2027, 12, 31)}


@pytest.mark.parametrize("value", ["#N/A", "=C2+30"])
def test_an_error_or_a_formula_without_a_result_is_no_empty_cell(read, value):
    book = workbook()
    book.active["C3"] = value
    with pytest.raises(StaffListError, match="C3"):
        read(book)


def test_two_sheets_of_people_are_ambiguous_until_one_is_hidden(read):
    book = workbook()
    leavers = book.create_sheet("Leavers")
    leavers.append(["name"])
    with pytest.raises(DigitgateError, match="several sheets"):
        read(book)
    leavers.sheet_state = "hidden"
    assert people(read(book)) == PEOPLE


def test_a_small_workbook_with_an_enormous_sheet_is_refused(read):
    book = workbook()
    book.active["XFD1048576"] = 1
    with pytest.raises(DigitgateError, match="too large"):
        read(book)


def test_a_workbook_that_unpacks_enormously_is_refused(read):
    workbook().save(file := io.BytesIO())
    with zipfile.ZipFile(file, "a", zipfile.ZIP_DEFLATED, compresslevel=1) as archive, archive.open("x", "w") as member:
        for _ in range(301):
            member.write(bytes(1_000_000))
    with pytest.raises(DigitgateError, match="unpacks"):
        read(file.getvalue())
