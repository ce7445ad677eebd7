import csv
import io
import json
import os
from contextlib import closing
from datetime import datetime

import pytest

from digitgate.access.reports import Outcome
from digitgate.audit import LoggedEvent
from digitgate.eventlog import EventLog
from digitgate.runtime.protocol import MOST_EVENTS
from digitgate_admin.site import Door, Person
from tests.system.hands import hand
from tests.technician.people import enrol

HOSTILE = "=1+1\x1b[2J\nEve"


def event(when, door, outcome, holder="", trusted=True):
    time = datetime.fromisoformat(when).timestamp()
    return LoggedEvent(os.urandom(8).hex(), time, trusted, door, Outcome(outcome), "card", holder)


@pytest.fixture
def people(site):
    ada, eve = Person.new("Adá Lovelace"), Person.new(HOSTILE)
    site.people.put(ada, eve)
    site.log.add(
        [
            event("2020-01-03T22:59:59Z", "front", "granted", ada.id),
            event("2020-01-03T23:00:00Z", "front", "denied", ada.id),  # Saturday, in Paris
            event("2020-01-04T12:00:00Z", "back", "granted", eve.id, trusted=False),
            event("2020-01-04T23:00:00Z", "back", "granted", "0" * 16),
        ]
    )
    return ada, eve


@pytest.mark.usefixtures("people")
@pytest.mark.parametrize(
    ("options", "times"),
    [
        ("--on 2020-01-04", ["04T00:00", "04T13:00"]),
        ("--until 2020-01-03", ["03T23:59"]),
        ("--since '2020-01-04 13:00' --outcome GRANTED", ["04T13:00", "05T00:00"]),
        ("--person 'ada  lovelace'", ["03T23:59", "04T00:00"]),
        ("--person 'ada lovelace' --outcome denied --outcome exit", ["04T00:00"]),
        (f"--person {'0' * 16}", ["05T00:00"]),
        ("--door Back --limit 1", ["05T00:00"]),
        ("--reason no-match", []),
    ],
)
def test_filters_work_in_the_sites_time_zone(run, options, times):
    assert [row["time"][8:16] for row in json.loads(run(f"log --json {options}").stdout)] == times


@pytest.mark.usefixtures("people")
def test_a_name_stays_text_in_a_terminal_and_a_spreadsheet(run):
    table = run("log --on 2020-01-04")
    assert len(table.stdout.splitlines()) == 3
    assert "Adá Lovelace" in table.stdout
    assert r"=1+1\x1b[2J\nEve" in table.stdout
    assert "13:00:00?" in table.stdout
    assert "not trusted" in table.stderr
    _, row = csv.DictReader(io.StringIO(run("log --on 2020-01-04 --csv").stdout_bytes.decode("utf-8-sig")))
    assert (row["time"], row["zone"]) == ("2020-01-04 13:00:00", "CET")
    assert row["name"].startswith("'=1+1")


@pytest.mark.usefixtures("people")
@pytest.mark.parametrize(
    ("options", "status", "message"),
    [
        ("--person ada", 1, "did you mean Adá Lovelace"),
        ("--door side", 1, "no door 'side'"),
        ("--since soonish", 2, "try friday"),
        ("--since today --until yesterday", 2, "earlier than"),
        ("--on 2h", 2, "whole day"),
        ("--on friday --since 9:00", 2, "stands alone"),
        ("--csv --json", 2, "not both"),
    ],
)
def test_a_mistaken_filter_is_never_an_empty_answer(run, options, status, message):
    assert message in run(f"log {options}", status).stderr


def test_only_a_table_is_cut_short_and_it_says_so(run, site):
    site.log.add(event("2020-01-04T12:00:00Z", "front", "exit") for _ in range(60))
    table = run("log --outcome exit")
    assert len(table.stdout.splitlines()) == 1 + 50
    assert "newest 50" in table.stderr
    assert len(run("log --outcome exit --csv").stdout.splitlines()) == 1 + 60
    assert len(run("log --on 2020-01").stdout.splitlines()) == 1 + 60


def test_new_events_are_collected_and_a_silent_door_is_named(run, site, door, tmp_path):
    _, card = enrol(site, "Ada")
    site.doors.put(Door("back", socket=str(tmp_path / "nothing")))
    door.enter(card, hand(1, 2))
    assert json.loads(run("log --outcome granted --json --no-collect").stdout) == []
    door.until(lambda: "Ada" in run("log --outcome granted").stdout)
    result = run("log --outcome granted --json")
    assert [(row["door"], row["name"]) for row in json.loads(result.stdout)] == [("front", "Ada")]
    assert "events of door back are missing" in result.stderr


def test_a_door_without_a_site_asks_its_daemon(run, site, door, tmp_path, monkeypatch):
    ada, card = enrol(site, "Ada")
    door.enter(card, hand(1, 2))
    monkeypatch.setenv("DIGITGATE_SITE", str(tmp_path / "elsewhere"))
    door.until(lambda: ada.id in run(f"log --person {ada.id} --since 1h").stdout)
    assert "Europe/Paris" in run("log").stderr
    assert "knows no names" in run("log --person Ada", 1).stderr
    assert "this is the door front" in run("log --door back", 1).stderr
    assert "no site in" in run(f"log --site {tmp_path / 'elsewhere'}", 1).stderr


def test_a_doors_long_log_comes_whole_and_in_order_though_the_daemon_sends_it_in_pages(
    run, door, tmp_path, monkeypatch
):
    times = [1.9e9 + number // 3 for number in range(2 * MOST_EVENTS + 5)]
    old = [LoggedEvent(f"{n}", time, True, "front", Outcome.EXIT, f"r{n}") for n, time in enumerate(times)]
    with closing(EventLog(door.state / "events.db")) as log:
        log.add(old)
    monkeypatch.setenv("DIGITGATE_SITE", str(tmp_path / "elsewhere"))
    rows = csv.DictReader(io.StringIO(run("log --outcome exit --csv").stdout))
    assert [row["reason"] for row in rows] == [event.reason for event in old]


def test_with_neither_site_nor_daemon_it_points_to_the_journal(run):
    assert "journalctl" in run("log", 1).stderr
