"""What a restore must not bring back, and must not lose."""

import shutil
from pathlib import Path

import pytest

from digitgate.access.roster import Denial, Mode
from digitgate.runtime.protocol import Deny, ListDenials
from digitgate_admin.site import Door, Person, Site, delivery
from tests.site.machines import InstalledDoor
from tests.site.test_backups import states


@pytest.fixture
def back(run, site, door, tmp_path, monkeypatch):
    """A second door, which is asked before `front`."""
    monkeypatch.setattr(delivery, "_AT_ONCE", 1)
    (tmp_path / "back").mkdir()
    with InstalledDoor(tmp_path / "back", "back", keys=site.unlock(), real=False) as back:
        site.doors.put(Door("back", socket=str(back.socket)))
        run("site push")
        yield back


def holder(site, name, **details):
    site.people.put(person := Person.new(name, **details).with_holder(issue=1))
    return person


def test_a_stolen_door_is_neither_believed_nor_given_keys_until_it_is_replaced(
    run, site, back, report, back_up, elsewhere, monkeypatch
):
    ada, bo = holder(site, "Ada"), holder(site, "Bo")
    file = back_up()
    run("site door remove back --yes")
    run("site rotate --now --yes")
    back.tell(Deny((Denial(ada.id, erased=True),)))
    elsewhere()
    said = run(f"site restore {file} --yes").stderr
    assert "Door back gets no keys" in said
    assert "Door front answered" in said
    monkeypatch.setenv("DIGITGATE_SOCKET", str(back.socket))  # where the stand-in for sudo would put keys
    for line in ("site push", "site push --whole --yes", "people suspend Bo"):
        assert "site door replace back" in run(line, 1).stderr
    assert back.status().key_versions == (1,)
    assert states(report) == {"Ada": "active", "Bo": "suspended"}
    assert bo.id in [denial.holder for denial in back.ask(ListDenials(), list[Denial])]
    assert report("log --door back", None) == []
    run("site door replace back")
    assert back.status().key_versions == (2,)
    run("site push")


def test_a_stolen_door_gets_no_keys_when_the_rotation_is_learned_after_the_restore(
    run, door, back, back_up, elsewhere, monkeypatch
):
    file = back_up()
    run("site door remove back --yes")
    run("site rotate --now --yes")
    door.stop()
    elsewhere()
    run(f"site restore {file} --yes")
    door.start()
    monkeypatch.setenv("DIGITGATE_SOCKET", str(back.socket))
    assert "site door replace back" in run("site push", 1).stderr
    assert back.status().key_versions == (1,)


def test_access_that_was_narrowed_since_the_backup_stays_so(run, site, door, enrol, touch, report, back_up):
    card = enrol("Ada")
    for name in ("Bo", "Cy", "Di", "Ed"):
        holder(site, name, mode=Mode.CARD)
    for line in (
        "site group add night",
        "people waive Cy --until +9",
        "people change Ed --until 2090-01-01",
        "site unlock-hours front --hours 'daily 3:00-3:01' --yes",
    ):
        run(line)
    file = back_up()
    for line in (
        "people change Ada --remove-group everyone",
        "people change Bo --until 2020-01-01",
        "people waive Cy --end",
        "people change Di --from 2090-01-01",
        "people change Ed --until none --add-group night",
        "site group change night --hours 'daily 22-6'",
        "site unlock-hours front --never",
    ):
        run(line)
    narrow = [site.people.find(name).holder for name in ("Ada", "Bo", "Cy", "Di")]
    said = run(f"site restore {file} --yes").stderr
    run("site push")
    assert [line[:3].strip() for line in said.splitlines() if "keeps only" in line] == ["Ada", "Bo", "Cy", "Di"]
    assert "unlock hours and the time zone stay" in said
    assert touch(card) == "no-group"
    with Site(site.folder) as restored:
        assert [restored.people.get(each.id).holder for each in narrow] == narrow
        ed = restored.people.find("Ed").holder
        assert (ed.groups, ed.valid_until.year, restored.rules.unlocked) == (("everyone",), 2090, {})
        assert restored.rules.groups["night"].hours


def test_a_stale_folder_brings_nothing_back_into_a_newer_backup(run, site, back, report, back_up, tmp_path):
    run("site unlock-hours front --hours 'daily 3:00-3:01' --yes")
    shutil.copytree(site.folder, stale := tmp_path / "stale")
    for line in ("site unlock-hours front --never", "site door remove back --yes", "site rotate --now --yes"):
        run(line)
    assert "Door back gets no keys" in run(f"site restore {back_up()} --yes --site {stale}").stderr
    assert report(f"site unlock-hours --site {stale}") == []


def test_with_no_site_to_compare_the_restore_says_what_it_undoes(run, site, back_up, elsewhere):
    file = back_up()
    assert "UNDONE" not in run(f"site restore {file} --yes").stderr
    elsewhere()
    assert "unlock hours is UNDONE" in run(f"site restore {file} --yes").stderr


def test_a_damaged_database_is_set_aside_and_the_log_beside_it_stays(run, site, report, back_up):
    run("people add Ada")
    file = back_up()
    run("people suspend Ada")
    later = back_up()
    site.close()
    for damage in (b"rubbish", b"worse"):
        site.db.path.write_bytes(damage * 999)
        run(f"site restore {file} --yes")
    assert {"person-suspended", "site-restored"} <= {event["reason"] for event in report("log")}
    beyond = report("people erase Ada --yes")["out_of_reach"]
    aside = [Path(item["where"]).read_bytes() for item in beyond if item["what"] == "damaged database"]
    assert aside == [b"rubbish" * 999, b"worse" * 999]
    assert str(later) in [item["where"] for item in beyond]


def test_a_damaged_log_gives_way_to_the_backups(run, site, report, back_up):
    run("people add Ada")
    file = back_up()
    site.close()
    (site.folder / "events.db").write_bytes(b"rubbish" * 999)
    run(f"site restore {file} --yes")
    assert "person-added" in {event["reason"] for event in report("log")}
    assert (site.folder / "events.damaged").exists()


def test_erasure_after_a_restore_lists_later_scans_and_the_backup_itself(run, sit, report, tmp_path):
    ada = run("people add Ada").stdout.strip()
    run(f"site backup {tmp_path}/file")
    sit(f"model collect Ada {tmp_path}/scans --consent --scans 1", None, 1)
    for folder in ("elsewhere", "site"):
        run(f"site restore {tmp_path}/file --yes --site {tmp_path / folder}")
    for folder, where in (("site", f"{tmp_path}/scans/{ada}"), ("elsewhere", f"{tmp_path}/file")):
        erased = report(f"people erase Ada --yes --site {tmp_path / folder}", None)
        assert where in [item["where"] for item in erased["out_of_reach"]]
