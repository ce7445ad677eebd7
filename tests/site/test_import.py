import json

import pytest

from digitgate.errors import DigitgateError
from digitgate_admin.site import Person
from digitgate_admin.site.importing import carry_out, plan_import
from digitgate_admin.staff_list import read_staff_list


@pytest.fixture
def listing(tmp_path):
    def write(*lines):
        (path := tmp_path / "staff.csv").write_text("\n".join(lines))
        return path

    return write


def test_a_list_is_checked_without_a_site(run, report, listing):
    file = listing("Name;Groups;Valid until;Desk", "Zoë Ng;Office, Lab;03/04/2031;12", "Bo;;;")
    assert "cell C2" in run(f"people check {file}", 1).stderr
    people = report(f"people check {file} --dates day-first")["people"]
    assert [(each["name"], each["groups"], each["valid_until"]) for each in people] == [
        ("Zoë Ng", ["office", "lab"], "2031-04-03"),
        ("Bo", [], None),
    ]
    result = run(f"people check {file} --dates month-first")
    assert "2031-03-04" in result.stdout
    assert "Desk" in result.stderr


def test_a_report_does_not_depend_on_how_the_list_was_laid_out(report, listing):
    clean = report(f"people check {listing('name,groups', 'Ada,lab')}")
    assert report(f"people check {listing('Staff', '', 'GROUPS;Desk;Name', ';;', 'lab;12;Ada')}") == clean


def test_an_import_is_previewed_and_repeating_it_changes_nothing(run, site, report, listing, no_passphrase):
    no_passphrase()
    file = listing("name,valid until", "Ada,2031-01-31", "Bo,")
    assert "+ Ada: everyone, until 2031-01-31" in run(f"people import {file} --dry-run").stdout
    assert "--yes" in run(f"people import {file}", 1).stderr
    assert len(site.people) == 0
    assert report(f"people import {file} --yes")["added"] == 2
    assert report(f"people import {file}")["unchanged"] == 2
    assert site.update_since(0).enrolments == ()


def test_an_import_changes_holders_at_the_door_and_drops_nobody(run, enrol, touch, report, listing):
    ada, bo = enrol("Ada"), enrol("Bo", 2)
    said = run(f"people import {listing('name,staff id,valid until', 'ADA,1,2020-01-01')} --yes").stderr
    assert "valid until none -> 2020-01-01" in said
    assert "is not in the file, and keeps their access" in said
    assert (touch(ada), touch(bo, 2)) == ("expired", "card")
    run(f"people import {listing('name,staff id,valid until', 'Ada King,001,')} --yes")
    assert touch(ada) == "card"
    assert [person["name"] for person in report("people list")] == ["Ada King", "Bo"]


@pytest.mark.parametrize(
    ("lines", "words"),
    [
        (["name,groups", "Cy,", "Di,nigth"], "no group 'nigth'"),
        (["name", "Cy", "cy"], "row 3: row 2 has the same name"),
        (["name", "Cy", "Bo"], "row 3: it could be Bo"),
        (["name,number", "Cy,", "Di,7"], "has the same panel number"),
        (["name,mode", "Cy,", "Ada,card-only"], "only 'people enrol' can change"),
        (["name,staff id", "Ada,8", "Ada,9"], "row 3: row 2 names Ada"),
        (["name", "Cy", '"Di\x1b[2J"'], "cell A3"),
    ],
)
def test_one_bad_row_imports_nothing(run, site, listing, lines, words):
    site.people.put(Person.new("Ada", number=7).with_holder(issue=1), Person.new("Bo", "1"), Person.new("Bo", "2"))
    before = site.people.all()
    assert words in run(f"people import {listing(*lines)} --yes", 1).stderr
    assert site.people.all() == before


def test_a_change_during_the_preview_stops_the_import(run, site, listing):
    run("people add Ada")
    plan = plan_import(site, read_staff_list(listing("name,valid until", "Ada,2031-01-01", "Bo,")))
    run("people erase Ada --yes")
    with pytest.raises(DigitgateError, match="during the preview"):
        carry_out(site, plan)
    assert len(site.people) == 0


def test_exported_names_stay_text_and_read_back_the_same(run, site, tmp_path):
    run("people add '=SUM(1;2) Zoë' --staff-id 12 --until 2031-01-02 --number 5 --mode badge --badge 04:A1:B2:C3")
    exported = run("people list --csv").stdout_bytes
    assert '"\'=SUM(1;2) Zoë"' in exported.decode()
    (tmp_path / "out.csv").write_bytes(exported)
    assert json.loads(run(f"people import {tmp_path}/out.csv --json").stdout)["unchanged"] == 1
