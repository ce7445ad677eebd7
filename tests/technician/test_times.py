from contextlib import suppress
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from digitgate_admin.cli.times import BadTime, parse_duration, parse_period
from digitgate_admin.door.status import duration_words

PARIS = ZoneInfo("Europe/Paris")
TUESDAY = datetime(2027, 3, 30, 15, 0, tzinfo=PARIS)  # the clocks went forward on Sunday


@pytest.mark.parametrize(
    ("text", "start", "hours"),
    [
        ("friday", "2027-03-26T00:00+01:00", 24),
        (" FRI ", "2027-03-26T00:00+01:00", 24),
        ("sunday", "2027-03-28T00:00+01:00", 23),
        ("tuesday", "2027-03-30T00:00+02:00", 24),
        ("last tues", "2027-03-23T00:00+01:00", 24),
        ("today", "2027-03-30T00:00+02:00", 24),
        ("yesterday 14:30", "2027-03-29T14:30+02:00", 0),
        ("Friday at 2 PM", "2027-03-26T14:00+01:00", 0),
        ("12am", "2027-03-30T00:00+02:00", 0),
        ("9:05", "2027-03-30T09:05+02:00", 0),
        ("2027-01-04", "2027-01-04T00:00+01:00", 24),
        ("4 Jan 2027", "2027-01-04T00:00+01:00", 24),
        ("25/01/2027 08:00:30", "2027-01-25T08:00:30+01:00", 0),
        ("2027-01-04 8:00", "2027-01-04T08:00+01:00", 0),
        ("2027-01-04T08:00", "2027-01-04T08:00+01:00", 0),
        ("2027-01-04T08:00:00.5Z", "2027-01-04T08:00:00.5Z", 0),
        ("2027-01-04 08:00-05:00", "2027-01-04T13:00Z", 0),
        ("2027-01-04 08:00 UTC", "2027-01-04T08:00Z", 0),
        ("2027-02", "2027-02-01T00:00+01:00", 28 * 24),
        ("2h", "2027-03-30T13:00+02:00", 0),
        ("1h30m", "2027-03-30T13:30+02:00", 0),
        ("90 minutes ago", "2027-03-30T13:30+02:00", 0),
        ("-1d", "2027-03-29T15:00+02:00", 0),
        ("now", "2027-03-30T15:00+02:00", 0),
    ],
)
def test_times_are_read_as_people_type_them(text, start, hours):
    moment = datetime.fromisoformat(start).timestamp()
    assert parse_period(text, TUESDAY) == (moment, moment + hours * 3600)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "5",
        "soon",
        "25:00",
        "13pm",
        "2027-02-30",
        "2027-13",
        "2 months",
        "9" * 500,
        "4 jan 2027 8:00 +05:00",
        "46000",
    ],
)
def test_what_is_no_time_is_refused_with_examples(text):
    with pytest.raises(BadTime, match="try friday"):
        parse_period(text, TUESDAY)


def test_an_ambiguous_date_is_not_guessed():
    with pytest.raises(BadTime, match="3 April or 4 March") as refusal:
        parse_period("03/04/2027", TUESDAY)
    assert "--dates" not in str(refusal.value)


@given(st.text() | st.text("0123456789:-/. tzhdmpa+", max_size=25))
def test_any_text_is_a_period_or_a_message(text):
    with suppress(BadTime):
        start, end = parse_period(text, TUESDAY)
        assert start <= end


@given(st.integers(0, 10**9))
def test_a_time_from_the_log_reads_back(seconds):
    moment = (datetime(2020, 1, 1, tzinfo=UTC) + timedelta(seconds=seconds)).astimezone(PARIS)
    assert parse_period(moment.isoformat(), TUESDAY).start == moment.timestamp()


@given(st.integers(0, 86400))
def test_a_duration_reads_back(seconds):
    assert parse_duration(duration_words(seconds)) == seconds
