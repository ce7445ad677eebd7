import time

import pytest

from digitgate_admin.site import Person, Site, backups, restoring
from digitgate_sim.card import VirtualCard
from tests.technician.terminal import Terminal

REISSUE = "card reissue Ada --scans 2 --no-test"


def states(report):
    return {person["name"]: person["state"] for person in report("people list")}


def test_a_backup_needs_no_passphrase_shows_nothing_and_restores_everything(
    run, site, report, back_up, elsewhere, monkeypatch
):
    site.people.put(*(Person.new(f"Lovelace {number}") for number in range(500)))
    run("site group add night --hours 'daily 22:00-06:00'")
    reports = ("people list", "site group list", "site time-zone")
    before = [report(line) for line in reports]
    with monkeypatch.context() as patch:
        patch.delenv("DIGITGATE_PASSPHRASE_FILE")
        then = time.time() - 40.5 * 86400
        patch.setattr(time, "time", lambda: then)
        file = back_up()
    assert b"Lovelace" not in file.read_bytes()
    assert site.keyring.backup not in file.read_bytes()
    folder = elsewhere()
    said = run(f"site restore {file}", 1).stderr
    assert "40 days ago" in said
    assert "No door answered" in said
    assert not list(folder.rglob("*.db"))
    run(f"site restore {file} --yes")
    assert [report(line) for line in reports] == before
    with Site(folder) as restored:
        assert {"group-added", "site-restored"} <= {event.reason for event in restored.log.after(None, 99)}


def test_an_old_backup_revives_nothing_that_a_door_knows_to_be_gone(
    run, door, sit, enrol, touch, report, back_up, elsewhere
):
    first, erased, suspended, staying = enrol("Ada"), enrol("Bo Erased", 2), enrol("Cy", 3), enrol("Di", 4)
    file = back_up()
    sit(REISSUE, second := VirtualCard(), 1, 1)
    for line in ("people erase 'Bo Erased' --yes", "people suspend Cy", "site rotate"):
        run(line)
    serial, folder = door.status().serial, elsewhere()
    assert "Door front answered" in run(f"site restore {file} --yes").stderr
    assert states(report) == {"Ada": "revoked", "Cy": "suspended", "Di": "active"}
    assert b"Erased" not in (folder / "site.db").read_bytes()
    assert report("site keys")["accepted"] == [2, 1]
    sit(REISSUE, third := VirtualCard(), 1, 1)
    assert door.status().serial > serial
    assert [touch(card) for card in (first, second, third)] == ["old-issue", "old-issue", "card"]
    assert [touch(erased, 2), touch(suspended, 3), touch(staying, 4)] == ["not-on-roster", "suspended", "card"]


def test_a_door_that_was_off_during_the_restore_loses_nothing_and_obeys_denials(
    run, door, sit, enrol, touch, report, back_up, elsewhere, monkeypatch
):
    enrol("Ada")
    paused, gone = enrol("Bo", 2), enrol("Cy", 3)
    file = back_up()
    sit(REISSUE, newer := VirtualCard(), 1, 1)
    for line in ("people suspend Bo", "people resume Bo", "card revoke Cy", "site rotate"):
        run(line)
    door.stop()
    elsewhere()
    assert "No door answered" in run(f"site restore {file} --yes").stderr
    door.start()
    with monkeypatch.context() as patch:
        patch.delenv("DIGITGATE_PASSPHRASE_FILE")
        run("card revoke Ada")
        run("people suspend Bo")
    assert (touch(newer), touch(paused, 2)) == ("revoked", "suspended")
    run("people resume Bo")
    assert (touch(paused, 2), touch(gone, 3), door.status().key_versions) == ("card", "revoked", (2, 1))


def test_a_restore_in_place_keeps_the_sites_own_denials_and_can_be_undone(run, site, report, back_up):
    for name in ("Ada", "Bo"):
        run(f"people add {name}")
    file = back_up()
    for line in ("people erase Ada --yes", "people add Cy", "site rotate --now --yes", f"site restore {file} --yes"):
        run(line)
    assert (list(states(report)), report("site keys")["accepted"]) == (["Bo"], [2])
    run(f"site restore {max(file.parent.iterdir())} --yes")
    assert list(states(report)) == ["Bo", "Cy"]


def test_a_damaged_site_says_so_and_is_restored(run, site, report, back_up):
    run("people add Ada")
    file = back_up()
    site.db.path.write_bytes(b"rubbish" * 999)
    assert "site restore" in run("people list", 1).stderr
    run(f"site restore {file} --yes")
    assert list(states(report)) == ["Ada"]


def test_a_bad_backup_or_passphrase_changes_nothing(run, site, back_up, tmp_path):
    file, bad = back_up(), tmp_path / "bad"
    whole = file.read_bytes()
    run("people add Ada")
    before = site.db.path.read_bytes()
    for content in (b"", whole[:9], whole[:40], whole[:-1], whole[:-1] + bytes([whole[-1] ^ 1]), whole + b"\n"):
        bad.write_bytes(content)
        assert "cut short" in run(f"site restore {bad} --yes", 1).stderr
    with bad.open("wb") as sparse:
        sparse.truncate(2_000_000_001)
    assert "over the limit" in run(f"site restore {bad} --yes", 1).stderr
    bad.write_text("not the passphrase")
    assert "not the passphrase" in run(f"site restore {file} --yes --passphrase-file {bad}", 1).stderr
    Site.create(tmp_path / "other", "x", cost=1).close()
    assert "another site" in run(f"site restore {file} --yes --site {tmp_path}/other", 1).stderr
    assert site.db.path.read_bytes() == before


@pytest.mark.parametrize("mishap", [Terminal.ctrl_c, Terminal.hang_up])
def test_a_restore_that_is_cut_short_leaves_no_trace(run, site, back_up, mishap):
    file = back_up()
    run("people add Ada")
    before = site.db.path.read_bytes(), set(site.folder.rglob("*"))
    with Terminal("site", "restore", file) as terminal:
        terminal.expect("Restore it")
        mishap(terminal)
        assert terminal.finish() != 0
    assert (site.db.path.read_bytes(), set(site.folder.rglob("*"))) == before


def test_a_full_disk_during_a_restore_leaves_the_old_site(run, site, report, back_up, monkeypatch):
    def full(*_):
        raise OSError(28, "No space left on device")

    file = back_up()
    run("people add Ada")
    monkeypatch.setattr(restoring.shutil, "copyfile", full)
    assert "No space left" in run(f"site restore {file} --yes", 1).stderr
    assert list(states(report)) == ["Ada"]


def test_only_the_sites_own_old_backups_are_deleted(run, site, back_up, tmp_path, monkeypatch):
    monkeypatch.setattr(backups, "KEPT", 2)
    (notes := site.folder / "backups/mine.backup").touch()
    made = [back_up() for _ in range(4)]
    assert set(notes.parent.iterdir()) == {notes, *made[2:]}
    assert [backup.path for backup in backups.known_backups(site)] == list(map(str, made[2:]))
    assert "exists already" in run(f"site backup {notes}", 1).stderr
    assert "cannot write" in run(f"site backup {tmp_path}/unmounted/file", 1).stderr
