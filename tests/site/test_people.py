import json
import os
import random
import shlex
import subprocess
from datetime import UTC, date, datetime, timedelta

import pytest
from msgspec.structs import replace

from digitgate.access.events import Now
from digitgate.runtime.clock import Clock
from digitgate_admin.site import Person, denying
from digitgate_sim.card import VirtualBadge
from tests.technician.terminal import DIGITGATE


def everything(site):
    return b"".join(file.read_bytes() for file in site.folder.glob("*.db*"))


def test_erasure_reaches_the_door_and_lists_what_it_cannot(run, site, door, sit, enrol, touch, report, tmp_path):
    card = enrol("Ada Lovelace")
    sit(f"model collect 'Ada Lovelace' {tmp_path}/scans --consent --scans 1", None, 1)
    backup = run("site backup").stdout.strip()
    assert "--yes" in run("people erase 'Ada Lovelace'", 1).stderr
    erased = report("people erase 'Ada Lovelace' --yes")
    beyond = {item["what"]: item["where"] for item in erased["out_of_reach"]}
    assert (beyond["backup"], beyond["calibration scans"]) == (backup, f"{tmp_path}/scans/{erased['id']}")
    assert "card" in beyond
    assert touch(card) == "not-on-roster"
    assert b"ovelace" not in everything(site)
    assert "was erased" in run(f"people show {erased['id']}", 1).stderr


def test_erasure_leaves_no_name_or_template_in_a_well_used_database(site):
    chance, keys = random.Random(1), site.unlock()
    people = [Person.new(f"name-{number:04}-" + "x" * chance.randrange(150)) for number in range(1500)]
    with site.change():
        for person in people:
            site.people.put(person)
            site.people.store_templates(person.id, [chance.randbytes(chance.randrange(50, 1200))], keys)
    sealed = dict(site.db.rows("SELECT id, sealed FROM templates"))
    leaving = chance.sample(people, 1000)
    for start in range(0, 1000, 200):
        with site.change():
            denying.erase(site, [person.id for person in leaving[start : start + 200]], "")
    held = everything(site)
    found = {person.id for person in people if person.name[:10].encode() in held or sealed[person.id][:16] in held}
    assert found == {person.id for person in people} - {person.id for person in leaving}


def test_an_export_has_consent_and_events_and_templates_only_on_request(run, site, enrol, touch, tmp_path):
    touch(enrol("Ada", 1, "--mode badge", VirtualBadge()))
    run("people add Bo")
    data = json.loads(run("people export Ada").stdout)
    assert "template of my fingers" in data["consent_statement"]
    assert {("front", "badge"), ("", "consent-recorded")} <= {(e["door"], e["reason"]) for e in data["events"]}
    assert {event["holder"] for event in data["events"]} == {data["id"]}
    assert "stored_templates" not in data
    run(f"people export Ada --with-templates -o {tmp_path}/ada.json")
    assert len(json.loads((tmp_path / "ada.json").read_text())["stored_templates"]) == 1
    assert (tmp_path / "ada.json").stat().st_mode & 0o077 == 0


def test_retention_applies_by_itself_but_only_on_trusted_time(site, report, monkeypatch):
    def names_on(day, trusted=True):
        wall = datetime.now(UTC) + timedelta(day)
        monkeypatch.setattr(Clock, "now", lambda _: Now(0, wall if trusted else None))
        return [person["name"] for person in report("people list")]

    past = {"valid_until": date(2020, 1, 1)}
    lost, paused, mended = Person.new("lost").with_holder(issue=1), Person.new("paused"), Person.new("mended", **past)
    with site.change():
        site.people.put(lost, paused, mended, Person.new("left", **past), Person.new("new"))
        site.people.put(replace(Person.new("guest", **past), visitor=True))
        denying.revoke(site, lost)
        denying.suspend(site, paused)
    everyone = ["guest", "left", "lost", "mended", "new", "paused"]
    assert names_on(0) == names_on(29) == names_on(999, trusted=False) == everyone
    assert names_on(31) == everyone[1:]
    site.people.put(mended.with_holder(valid_until=None))
    assert names_on(181) == ["mended", "new", "paused"]
    assert sum(denial.erased for denial in site.people.denials()) == 3


def test_the_timers_tidying_tells_doors(run, site, enrol, touch, monkeypatch, no_passphrase):
    card = enrol("Ada")
    run("site retention --people 1 --events 1")
    run("people change Ada --until 2020-01-01")
    no_passphrase()
    for day in (1, 3):
        monkeypatch.setattr(Clock, "now", lambda _, day=day: Now(0, datetime.now(UTC) + timedelta(day)))
        run("site tidy")
    assert touch(card) == "not-on-roster"
    assert site.log.after(None, 9) == []


@pytest.mark.parametrize("name", ["Ada\nBo", "Ada\x1b[2J", "Ada\u202eoB", "Ada\udcff", " ", "x" * 201])
def test_a_name_with_control_characters_is_refused_and_never_printed_raw(run, site, name):
    said = run(f"people add {shlex.quote(name)}", 2).output + run(f"people show {shlex.quote(name)}", 1).output
    assert not set(said) & set("\x1b\u202e\udcff")
    assert len(site.people) == 0


def test_a_name_that_got_in_some_other_way_stays_text(run, site):
    site.people.put(person := Person.new("Ada\x1b[2J\n\x9b"))
    lines = ("people list", "people list --json", f"people show {person.id}", f"people erase {person.id} --yes")
    for line in lines:
        said = run(line).output
        assert "Ada" in said
        assert not set(said) & set("\x1b\x9b")


@pytest.mark.parametrize("options", [[], ["--csv"]])
def test_a_name_is_shown_under_a_locale_that_cannot_spell_it(run, site, options):
    run("people add 王芳")
    latin = os.environ | {"PYTHONIOENCODING": "latin-1"}
    assert "王芳" in subprocess.check_output([DIGITGATE, "people", "list", *options], env=latin).decode()


def test_a_path_that_the_system_refuses_is_named(run, site):
    run("people add Ada")
    assert "File name too long" in run(f"people export Ada -o {'x' * 300}", 1).stderr


def test_a_person_is_never_guessed(run, site, report):
    run("people add 'Zoë Ng' --staff-id 007")
    assert report("people show 'zoe  NG'")["name"] == report("people show 007")["name"] == "Zoë Ng"
    assert "did you mean Zoë Ng" in run("people suspend Zoe", 1).stderr
    assert "--staff-id" in run("people add 'Zoe Ng'", 1).stderr
    assert "same staff id" in run("people add Bo --staff-id 7", 1).stderr
    run("people add 'Zoe Ng' --staff-id 8")
    assert "is 2 people" in run("people erase 'Zoe Ng' --yes", 1).stderr


def test_wrong_details_are_named(run, site):
    assert "no group 'nigth'" in run("people add Ada --group nigth", 1).stderr
    assert "before it begins" in run("people add Ada --from 2030-01-02 --until 2030-01-01", 1).stderr
    assert "03/04/2031" in run("people add Ada --until 03/04/2031", 2).stderr
    assert len(site.people) == 0
