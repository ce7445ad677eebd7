import re
import socket
from pathlib import Path

from digitgate.access.reports import Alarm, Outcome, Refusal, Report
from digitgate.audit import LoggedEvent
from digitgate.biometrics.retry import Reason
from digitgate.runtime.journal import message_id, to_journald

CATALOG = (Path(__file__).parents[2] / "systemd" / "digitgate.catalog").read_text()
EVENT = LoggedEvent.stamp(Report(Outcome.DENIED, "revoked", "a" * 16), "front", trusted=True)


def test_every_outcome_has_its_own_stable_id_and_a_catalog_text():
    assert sorted(re.findall(r"^-- (\w+)$", CATALOG, re.MULTILINE)) == sorted(map(message_id, Outcome))


def test_catalog_says_what_to_do_about_every_reason():
    assert [reason for reason in (*Refusal, *Alarm, *Reason) if reason not in CATALOG] == []


def test_entry_has_fields_to_filter_by_and_a_journal_that_is_stuck_holds_nothing_up(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as journald:
        journald.bind("journal")
        for _ in range(5000):
            to_journald(EVENT, "journal")
        fields = dict(line.split("=", 1) for line in journald.recv(4096).decode().splitlines())
    assert fields["MESSAGE"] == f"front: denied: revoked, holder {'a' * 16}"
    assert [fields[name] for name in ("DOOR", "HOLDER", "OUTCOME", "REASON")] == [
        "front",
        "a" * 16,
        "denied",
        "revoked",
    ]
    assert fields["MESSAGE_ID"] == message_id(Outcome.DENIED)
