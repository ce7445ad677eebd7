import pytest

from digitgate.access.reports import Outcome, Report
from digitgate.audit import LoggedEvent, Query
from digitgate.eventlog import EventLog


def event(name, time, trusted=True, door="front", outcome=Outcome.GRANTED, holder=""):
    return LoggedEvent(name, time, trusted, door, outcome, "card", holder)


def names(events):
    return "".join(event.id for event in events)


@pytest.fixture
def log(tmp_path):
    log = EventLog(tmp_path / "events.db")
    log.add([event("a", 100, holder="x"), event("b", 5, trusted=False), event("c", 300, door="back")])
    log.add([event("c", 300, door="back"), event("d", 400, outcome=Outcome.DENIED, holder="x"), event("e", 6, False)])
    yield log
    log.close()


@pytest.mark.parametrize(
    ("query", "found"),
    [
        (Query(), "beacd"),
        (Query(limit=2), "cd"),
        (Query(holders=("x",)), "ad"),
        (Query(holders=("x' OR '1'='1",)), ""),
        (Query(outcomes=(Outcome.DENIED, Outcome.RETRY)), "d"),
        (Query(doors=("back",)), "c"),
        (Query(since=100, until=400), "ac"),
        (Query(reason="badge"), ""),
    ],
)
def test_query_finds_each_event_once(log, query, found):
    assert names(log.find(query)) == found


def test_collector_catches_up_in_the_order_of_logging(log):
    assert [names(log.after(last, 3)) for last in (None, "c", "e", "pruned")] == ["abc", "de", "", "abc"]
    assert (log.last_from("back"), log.last_from("side")) == ("c", None)


def test_log_is_bounded_by_size(log):
    log.prune(keep=2, before=None)
    assert names(log.after(None, 9)) == "de"


def test_event_with_an_untrusted_time_ages_by_its_neighbours(log):
    log.prune(keep=100, before=200)
    assert names(log.after(None, 9)) == "bcde"
    log.prune(keep=100, before=350)
    assert names(log.after(None, 9)) == "de"


def test_outside_text_stays_one_printable_line():
    stamped = LoggedEvent.stamp(Report(Outcome.CHANGED, "x", user="a\nPRIORITY=0", detail="\x1b[2Jé"), "front", True)
    assert stamped.sentence == r"changed: x, by a\nPRIORITY=0 (\x1b[2Jé)"
