import csv
import io
from contextlib import suppress
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from digitgate_admin.staff_list import BadValue, DateOrder, parse_badge, parse_date, parse_name, write_csv
from digitgate_admin.staff_list.export import unmarked
from digitgate_admin.staff_list.values import parse_groups, parse_mode, parse_number, parse_staff_id

DAYS = st.dates(date(2000, 1, 1), date(2068, 12, 31))
PARSERS = [parse_name, parse_groups, parse_date, parse_badge, parse_mode, parse_number, parse_staff_id]


@pytest.mark.parametrize(
    "spelling",
    ["%Y-%m-%d", "%Y/%-m/%-d", "%Y%m%d", "%d.%m.%Y", "%-d %B %Y", "%b %-d, %Y", "%d-%b-%y", "%A, %-d %B %Y", "%FT%TZ"],
)
@given(DAYS)
def test_a_date_with_one_meaning_needs_no_choice(spelling, day):
    assert parse_date(day.strftime(spelling)) == day


@given(DAYS, st.sampled_from(["%d/%m/%Y", "%m/%d/%Y", "%-d/%-m/%y", "%m-%d-%Y", "%-m/%-d/%Y 12:00:00 AM"]))
def test_a_numeric_date_is_read_rightly_or_called_ambiguous(day, spelling):
    text = day.strftime(spelling)
    assert parse_date(text, DateOrder.DAY_FIRST if "d" in spelling[:3] else DateOrder.MONTH_FIRST) == day
    if day.day > 12 or day.day == day.month:
        assert parse_date(text) == day
    else:
        with pytest.raises(BadValue, match="ambiguous"):
            parse_date(text)


@pytest.mark.parametrize("text", ["3. März 2027", "3 de marzo de 2027", "March 3rd, 2027", "46449", "3 MAR 2027"])
def test_other_spellings_of_a_date(text):
    assert parse_date(text) == date(2027, 3, 3)


@pytest.mark.parametrize(
    "text", ["2027-02-30", "March 2027", "2027", "27-04-13", "31/12/99", "12.31.2027", "3 jui 2027", "soon", "0"]
)
def test_what_is_no_one_date_is_refused(text):
    with pytest.raises(BadValue, match="YYYY-MM-DD"):
        parse_date(text)


def test_a_date_that_contradicts_the_choice_is_refused():
    with pytest.raises(BadValue, match="month-first"):
        parse_date("31/12/2027", DateOrder.MONTH_FIRST)


@given(st.sampled_from([4, 7, 10]).flatmap(lambda size: st.binary(min_size=size - 1, max_size=size - 1)))
def test_a_badge_reads_the_same_however_it_is_spelled(rest):
    serial = b"\4" + rest
    digits = serial.hex()
    for text in (serial.hex(":").upper(), serial.hex(" "), serial.hex("-"), "0x" + digits, digits[1:], "000" + digits):
        assert parse_badge(text) == serial


@pytest.mark.parametrize(
    ("text", "reason"),
    [("4.12E+13", "rounded"), ("3735928559", "decimal"), ("08:A1:B2:C3", "random"), ("00", "hex"), ("G1", "hex")],
)
def test_a_badge_that_cannot_be_trusted_is_refused(text, reason):
    with pytest.raises(BadValue, match=reason):
        parse_badge(text)


@pytest.mark.parametrize("text", ["21003", "0021003", "21,003", "21.003", "21\xa0003", "21003.0", "2.1003E+04"])
def test_spellings_of_a_panel_number(text):
    assert parse_number(text) == 21003


@pytest.mark.parametrize("text", ["-1", "1.5", "2.1E+04", "1.000", "9" * 19])
def test_a_doubtful_panel_number_is_refused(text):
    with pytest.raises(BadValue):
        parse_number(text)


def test_a_name_is_tidied():
    assert parse_name("  Zoe\u0308\xa0 O\u2019Brien\u200b ") == "Zoë O'Brien"


@pytest.mark.parametrize("text", ["A\nB", "\x1b[2JA", "A\0", "A\x9b", "A\u202eB", "A\udcff", "", "#REF!", "A" * 201])
def test_a_name_that_is_not_plain_text_is_refused(text):
    with pytest.raises(BadValue) as error:
        parse_name(text)
    assert str(error.value).isprintable()


@pytest.mark.parametrize("parse", PARSERS)
@given(st.text() | st.text("0123456789-/.:,+ eEmarT²٣", max_size=20))
def test_any_text_is_read_or_refused_in_printable_words(parse, text):
    message = ""
    try:
        parse(text)
    except BadValue as error:
        message = str(error)
    assert message.isprintable()


@given(st.text())
def test_a_tidied_name_stays_as_it_is(text):
    with suppress(BadValue):
        assert parse_name(name := parse_name(text)) == name


def written(value):
    file = io.StringIO()
    write_csv(file, [[value]])
    return next(csv.reader(io.StringIO(file.getvalue().removeprefix("\ufeff"), newline="")))[0]


@pytest.mark.parametrize("text", ["=1+1", " +A1", "-x", "@SUM(A1)", "\t=1", "007", "1/2", "12e5", "TRUE", "March 1"])
def test_what_a_spreadsheet_would_convert_is_marked_as_text(text):
    assert written(text) == "'" + text


@pytest.mark.parametrize("value", ["April Marsh", "'t Hart", 7, date(2027, 1, 5), "2027-01-05T10:00:00"])
def test_other_values_are_written_plainly(value):
    assert written(value) == str(value)


@given(st.text() | st.text("'=1 a", max_size=5))
def test_any_text_reads_back(text):
    assert unmarked(written(text)) == text
