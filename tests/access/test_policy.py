from datetime import UTC, date, datetime, time

import pytest

from digitgate.access.events import Claim
from digitgate.access.roster import Denial, Mode
from digitgate.access.schedule import Group, Rules, Span
from tests.access.door import FIRST, PaperDoor, standing

WEEKDAYS = frozenset(range(5))
RULES = Rules(
    "Europe/Paris",
    {
        "everyone": Group(),
        "days": Group(hours=(Span(WEEKDAYS, time(8), time(18)),)),
        "friday nights": Group(hours=(Span(frozenset({4}), time(22), time(6)),)),
        "guards": Group(hours=(Span(frozenset(range(7)), time(0), time(0), on_holidays=True),)),
        "stores": Group(doors=frozenset({"back"})),
    },
    frozenset({date(2027, 7, 14)}),
)


def decision(person, utc="2027-01-04 12:00", **door):
    wall = utc and datetime.fromisoformat(utc).replace(tzinfo=UTC)
    return PaperDoor(rules=RULES, wall=wall, settle=0, **door).enter(person)[1]


@pytest.mark.parametrize(
    ("person", "reason"),
    [
        (standing(denial={"issue": 1}), "revoked"),
        (standing(denial={"issue": 1}, issue=2), "card"),
        (standing(denial={"erased": True}, issue=2), "revoked"),
        (standing(denial={"term": 1}, issue=2), "suspended"),
        (standing(denial={"term": 1}, term=2), "card"),
        (standing(groups=()), "no-group"),
        (standing(groups=("deleted",)), "no-group"),
        (standing(groups=("stores",)), "no-group"),
        (standing(valid_from=date(2027, 1, 5)), "not-yet-valid"),
        (standing(valid_until=date(2027, 1, 3)), "expired"),
        (standing(valid_from=date(2027, 1, 4), valid_until=date(2027, 1, 4)), "card"),
    ],
)
def test_roster_decides(person, reason):
    assert decision(person) == reason


@pytest.mark.parametrize(
    ("claim", "reason"),
    [
        (Claim(FIRST, Mode.CARD, 1), "old-issue"),
        (Claim(FIRST, Mode.CARD, 3), "old-issue"),
        (Claim(FIRST, Mode.CARD_ONLY, 2), "wrong-mode"),
    ],
)
def test_card_must_agree_with_the_roster_exactly(claim, reason):
    assert PaperDoor().enter(standing(issue=2), claim=claim) == ("denied", reason)


def test_mode_must_be_one_that_the_door_takes():
    assert decision(standing(mode=Mode.BADGE), modes=[Mode.CARD]) == "mode-not-allowed"


@pytest.mark.parametrize(
    ("group", "utc", "allowed"),
    [
        ("days", "2027-01-04 06:59", False),
        ("days", "2027-01-04 07:00", True),
        ("days", "2027-01-04 17:00", False),
        ("days", "2027-01-09 12:00", False),  # a Saturday
        ("days", "2027-03-26 06:30", False),  # the Friday before the clocks go forward
        ("days", "2027-03-29 06:30", True),  # and the Monday after
        ("days", "2027-07-14 12:00", False),
        ("guards", "2027-07-14 12:00", True),
        ("guards", "2027-10-31 00:30", True),  # the hour that comes twice
        ("friday nights", "2027-01-08 02:00", False),  # early on Friday belongs to Thursday night
        ("friday nights", "2027-01-08 21:00", True),
        ("friday nights", "2027-01-09 04:59", True),
        ("friday nights", "2027-01-09 05:00", False),
        ("friday nights", "2027-01-09 22:00", False),
    ],
)
def test_hours_hold_across_midnight_holidays_and_daylight_saving(group, utc, allowed):
    assert decision(standing(groups=(group,)), utc) == ("card" if allowed else "outside-hours")


def test_last_valid_day_ends_at_the_sites_midnight():
    visitor = standing(valid_until=date(2027, 1, 4))
    assert [decision(visitor, utc) for utc in ("2027-01-04 22:59", "2027-01-04 23:00")] == ["card", "expired"]


def test_untrusted_clock_refuses_only_access_that_depends_on_time():
    assert decision(standing(groups=("days",)), None) == "clock-untrusted"
    assert decision(standing(valid_until=date(2099, 1, 1)), None) == "clock-untrusted"
    assert decision(standing(groups=("days", "everyone")), None) == "card"


def test_denials_merge_in_any_order():
    revoked, suspended = Denial(FIRST, issue=3), Denial(FIRST, issue=1, term=2)
    assert revoked.merged(suspended) == suspended.merged(revoked) == Denial(FIRST, 3, 2)


@pytest.mark.parametrize("zone", ["Mars/Olympus", "../etc/passwd", "Europe", ""])
def test_unknown_time_zone_is_refused(zone):
    with pytest.raises(ValueError, match="not a time zone"):
        Rules(zone)
