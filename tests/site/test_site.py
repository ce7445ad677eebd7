import os
import sqlite3
import stat
import subprocess
from contextlib import closing, suppress
from datetime import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from digitgate.access.schedule import Span
from digitgate.update import Activation
from digitgate_admin.site import Person, Site, database
from digitgate_admin.site.hours import BadHours, parse_hours, spell_hours
from tests.technician.terminal import DIGITGATE, Terminal


def modes(folder):
    return {stat.S_IMODE(path.stat().st_mode) for path in (folder, *folder.rglob("*"))}


def test_a_new_site_is_closed_to_others_and_is_never_made_twice(run, report, tmp_path):
    (tmp_path / "short").write_text("secret")
    assert "run 'digitgate site init'" in run("people list", 1).stderr
    assert "12 characters" in run(f"site init --passphrase-file {tmp_path}/short", 1).stderr
    assert "holds other files" in run(f"site init --site {tmp_path}", 1).stderr
    assert "not a time zone" in run("site init --time-zone Mars", 2).stderr
    run("site init --time-zone 'new york'")
    run("site backup")
    assert report("site status")["time_zone"] == "America/New_York"
    assert not [mode for mode in modes(tmp_path / "site") if mode & 0o007]
    assert "holds a site already" in run("site init", 1).stderr


def test_a_setgid_folder_is_shared_with_its_group_whatever_the_umask(run, tmp_path):
    (folder := tmp_path / "site").mkdir()
    folder.chmod(0o2775)
    before = os.umask(0o077)
    try:
        with Site.create(folder, "x", cost=1):
            run("site backup")
            assert modes(folder) == {0o2770, 0o660}
    finally:
        os.umask(before)


def test_a_wrong_passphrase_changes_nothing_and_a_new_one_takes_over(run, site, tmp_path):
    (other := tmp_path / "other").write_bytes(b"\xef\xbb\xbfanother four good words\r\n")
    assert "not the site's passphrase" in run(f"site group add a --passphrase-file {other}", 1).stderr
    assert list(site.rules.groups) == ["everyone"]
    run(f"site passphrase --new-passphrase-file {other}")
    assert "not the site's passphrase" in run("site group add a", 1).stderr
    with Site(site.folder, lambda: "another four good words") as reopened:
        assert reopened.unlock() == site.unlock()


@pytest.mark.parametrize("mishap", [Terminal.ctrl_c, Terminal.hang_up])
def test_a_technician_at_a_prompt_holds_nobody_up_and_may_vanish(run, site, mishap, no_passphrase):
    no_passphrase()
    with Terminal("site", "group", "add", "night") as terminal:
        terminal.expect("passphrase")
        run("site lockdown on")
        mishap(terminal)
        assert terminal.finish() != 0
    assert list(site.rules.groups) == ["everyone"]


def test_technicians_at_once_lose_no_change(site, door):
    commands = [subprocess.Popen([DIGITGATE, "site", "group", "add", name]) for name in "abcd"]
    assert [command.wait() for command in commands] == [0] * 4
    assert sorted(site.rules.groups) == [*"abcd", "everyone"]
    assert door.status().serial == site.serial


def test_a_site_that_stays_busy_says_so(run, site, monkeypatch):
    monkeypatch.setattr(database, "PATIENCE", 0.05)
    with closing(sqlite3.connect(site.db.path)) as other:
        other.execute("BEGIN IMMEDIATE")
        assert "another command is changing the site" in run("people add Ada", 1).stderr


def test_a_change_and_its_audit_entry_stand_or_fall_together(site):
    with suppress(KeyboardInterrupt), site.change():
        site.people.put(Person.new("Ada").with_holder(issue=1))
        site.audit("person-added")
        raise KeyboardInterrupt
    site.settle()
    assert (len(site.people), site.serial, [e.reason for e in site.log.after(None, 9)]) == (0, 1, ["site-created"])


def test_a_damaged_log_stops_no_revocation_and_loses_no_audit_entry(run, site, enrol, touch):
    card = enrol("Ada")
    site.log.close()
    site.log.path.write_bytes(b"rubbish" * 999)
    assert "audit trail is behind" in run("card revoke Ada").stderr
    assert touch(card) == "revoked"
    assert "the backup has no events" in run("site backup").stderr
    site.log.path.unlink()
    run("people list")
    assert [event.reason for event in site.log.after(None, 9)] == ["card-revoked", "backup-made"]


def test_a_delta_carries_only_what_changed(site):
    ada, bo = (Person.new(name).with_holder(issue=1) for name in ("Ada", "Bo"))
    with site.change():
        site.people.put(ada, bo)
        site.models.activate(Activation(model := site.models.add(b"file")))
    base = site.serial
    site.people.put(bo.with_holder(long_unlock=True))
    delta, whole = site.update_since(base), site.update_since(0)
    assert ([e.holder.id for e in delta.enrolments], delta.rules, delta.activation) == ([bo.id], None, None)
    assert (len(whole.enrolments), whole.models, whole.rules) == (2, (b"file",), site.rules)
    site.models.activate(Activation("crease", (model,)))
    assert site.update_since(base).models == ()


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("Monday to Friday: 8am - 6:30 PM", "mon-fri 08:00-18:30"),
        ("sat, sun 22\u201306", "sat-sun 22:00-06:00"),
        ("fri-mon,wed 8h30-17.00 + holidays", "mon,wed,fri-sun 08:30-17:00 +holidays"),
        ("weekdays 9-17", "mon-fri 09:00-17:00"),
        ("daily 0-24", "daily 00:00-24:00"),
    ],
)
def test_hours_read_as_typed(typed, meant):
    assert spell_hours(parse_hours(typed)) == meant


@pytest.mark.parametrize(
    "typed",
    ["8-18", "mon", "mon 9-5", "mon 9:00-5:30", "mon 9-5pm", "mon 8-8", "mon 8-25", "s 8-9", "mon- 8-9", ", 1-2"],
)
def test_doubtful_hours_are_refused(typed):
    with pytest.raises(BadHours):
        parse_hours(typed)


minutes = st.builds(time, st.integers(0, 23), st.integers(0, 59))


@given(st.builds(Span, st.frozensets(st.integers(0, 6), min_size=1), minutes, minutes, st.booleans()))
def test_hours_read_back_as_shown(span):
    if span.start != span.end:
        assert parse_hours(spell_hours(span)) == span


@given(st.text("monfri,-: 0123456789ap+h", max_size=30) | st.text())
def test_any_text_is_hours_or_a_message(text):
    with suppress(BadHours):
        assert parse_hours(text).days
