import shutil
from datetime import UTC, datetime
from pathlib import Path

import pytest

from digitgate.access.roster import Denial
from digitgate.runtime.protocol import Apply, Deny, SetLockdown
from digitgate.update import seal_update
from digitgate.vault import DoorKeys, SiteKeys
from digitgate_admin.control import DoorRefused
from digitgate_admin.site import Site
from digitgate_sim.card import VirtualCard
from tests.site.machines import InstalledDoor, SshServer
from tests.system.hands import hand
from tests.technician.conftest import PASSPHRASE


@pytest.fixture
def back(tmp_path):
    (tmp_path / "back").mkdir()
    with InstalledDoor(tmp_path / "back", "back", real=False) as door:
        yield door


@pytest.fixture
def sshd(tmp_path, back, attach):
    return attach(SshServer(tmp_path / "ssh", back, "back-door"))


def test_a_door_behind_ssh_gets_only_what_it_needs_and_is_named_until_it_confirms(
    run, site, back, sshd, enrol, touch, report, no_passphrase
):
    card = enrol("Ada Lovelace")
    run("site door add back --ssh back-door")
    assert back.enter(card, hand(1, 2)).reason == "card"
    held = b"".join(file.read_bytes() for file in back.folder.rglob("*") if file.is_file())
    assert not [secret for secret in (b"Lovelace", site.unlock().signing, site.unlock().root) if secret in held]

    no_passphrase()
    sshd.stop()
    said = run("card revoke 'ada lovelace'", 1).stderr
    assert "Confirmed by front" in said
    assert "Door back has NOT confirmed: ssh: connect to host 127.0.0.1" in said
    assert touch(card) == "revoked"
    assert [door["lacks"] for door in report("site status", 1)["doors"]] == [["denials"], []]

    sshd.serve(back, "dd bs=1 count=40 status=none | digitgate door relay")
    sshd.start()
    assert "Door back has NOT confirmed" in run("site push", 1).stderr
    sshd.serve(back)
    run("site push")
    run("site status")
    assert back.enter(card, hand(1, 2)).reason == "revoked"


def test_an_unknown_host_key_or_another_doors_name_adds_nothing(run, site, sshd, tmp_path):
    assert "is named 'back'" in run("site door add side --ssh back-door", 1).stderr
    (tmp_path / "ssh/known_hosts").write_text("")
    assert "Host key verification failed" in run("site door add back --ssh back-door", 1).stderr
    assert "is not like HOST" in run("site door add back --ssh=-V", 2).stderr
    assert site.doors.all() == []


def test_a_daemon_that_is_not_running_is_named(run, site):
    assert "the daemon is not running" in run("site door add front", 1).stderr
    assert site.doors.all() == []


def test_a_replaced_door_gets_keys_only_when_told_and_learns_every_denial(run, site, door, enrol, touch, tmp_path):
    kept, lost = enrol("Ada"), enrol("Bo", 2)
    run("card revoke Bo")
    door.stop()
    shutil.rmtree(door.state)
    (door.credentials / "door.keys").write_bytes(SiteKeys.create().for_door("front").to_bytes())
    door.start()
    assert "another site's keys" in run("site push", 1).stderr
    assert "--take-over" in run("site door replace front", 1).stderr

    (no_sudo := Path(f"{door.socket}.no-sudo")).touch()
    assert "a password is required" in run("site door replace front --take-over", 1).stderr
    run(f"site door export-keys front -o {tmp_path}/keys")
    assert DoorKeys.from_bytes((tmp_path / "keys").read_bytes()) == site.unlock().for_door("front")
    assert (tmp_path / "keys").stat().st_mode & 0o077 == 0

    no_sudo.unlink()
    run("site door replace front --take-over")
    assert (touch(kept), touch(lost, 2)) == ("card", "revoked")


def test_a_new_site_takes_over_a_door_with_all_that_it_holds(run, door, enrol, touch, tmp_path, monkeypatch):
    old_card = enrol("Ada")
    for line in ("site lockdown on", "site lockdown off") * 2:
        run(line)
    Site.create(tmp_path / "new", PASSPHRASE, cost=1).close()
    monkeypatch.setenv("DIGITGATE_SITE", str(tmp_path / "new"))
    run("site door add front --take-over")
    new_card = enrol("Ada")
    run("site lockdown on")
    assert touch(new_card) == "lockdown"
    run("site lockdown off")
    assert (touch(old_card), touch(new_card)) == ("unknown-card", "card")


def test_a_door_is_moved_only_to_where_it_answers(run, site, door, sshd, report):
    assert "is named 'back'" in run("site door move front --ssh back-door", 1).stderr
    assert report("site door list")[0]["route"] == "this machine"
    sshd.serve(door)
    run("site door move front --ssh back-door")
    assert report("site door list")[0]["route"] == "ssh back-door"


def test_taking_access_away_needs_no_passphrase_and_giving_it_back_does(run, site, door, enrol, touch, monkeypatch):
    card = enrol("Ada")
    for take, reason, give in (
        ("people suspend Ada", "suspended", "people resume Ada"),
        ("site lockdown on", "lockdown", "site lockdown off"),
    ) * 2:
        earlier = seal_update(site.update_since(0), site.unlock())
        with monkeypatch.context() as patch:
            patch.delenv("DIGITGATE_PASSPHRASE_FILE")
            run(take)
            assert "needs a passphrase" in run(give, 1).stderr
        door.tell(Apply(earlier))
        assert touch(card) == reason
        run(give)
        assert touch(card) == "card"
    with pytest.raises(DoorRefused, match="already has"):
        door.tell(Apply(earlier))


def test_a_denial_made_at_a_door_reaches_the_site(run, site, door, enrol, report):
    enrol("Ada")
    door.tell(Deny((Denial(site.people.find("Ada").id, issue=1),)))
    run("site push")
    assert report("people show Ada")["state"] == "revoked"


def test_groups_hours_holidays_and_validity_hold_at_the_door(run, door, enrol, touch, report):
    card = enrol("Ada")
    door.jump_to(datetime(2031, 3, 3, 7, 30, tzinfo=UTC))  # a Monday, and 08:30 at the site
    for line, reason in (
        ("site group add Office --door front --hours 'Mon-Fri 8:00-18:00'", "card"),
        ("people change Ada --group office", "card"),
        ("site holiday add '3 March 2031'", "outside-hours"),
        ("site holiday remove 2031-03-03", "card"),
        ("site time-zone london", "outside-hours"),
        ("site group change office --always", "card"),
        ("people change Ada --until 2031-03-02", "expired"),
        ("people change Ada --until none --remove-group office", "no-group"),
        ("people change Ada --add-group office", "card"),
    ):
        run(line)
        assert touch(card) == reason, line
    assert report("site group list")[1] == {"group": "office", "people": 1, "doors": ["front"], "hours": None}
    assert "still has Ada" in run("site group remove office", 1).stderr

    assert "--yes" in run("site unlock-hours front --hours 'daily 0-24'", 1).stderr
    run("site unlock-hours front --hours 'daily 0-24' --yes")
    door.wait_for("unlocked")
    assert report("site unlock-hours") == [{"door": "front", "hours": ["daily 00:00-24:00"]}]
    run("site unlock-hours front --never")
    door.wait_for("relocked")


def test_a_routine_rotation_keeps_old_cards_working_until_their_keys_retire(run, door, sit, enrol, touch, report):
    early, late = enrol("Ada"), enrol("Bo", 2)
    run("site rotate")
    assert (touch(early), door.status().key_versions) == ("card", (2, 1))
    scans = door.glass.scans
    sit("card rekey", early)
    assert door.glass.scans == scans
    assert [card["name"] for card in report("site keys")["cards_behind"]] == ["Bo"]
    assert "Bo (" in run("site retire-keys", 1).stderr
    run("site retire-keys --yes")
    assert (touch(early), touch(late, 2)) == ("card", "bad-card")
    sit("card rekey", late)
    assert touch(late, 2) == "card"


def test_after_a_theft_a_door_that_was_off_catches_up_and_a_revoked_card_gets_no_new_keys(run, door, sit, enrol, touch):
    card, lost = enrol("Ada"), enrol("Bo", 2)
    run("card revoke Bo")
    door.stop()
    assert "Door front has NOT confirmed" in run("site rotate --now --yes", 1).stderr
    door.start()
    run("site push")
    assert (touch(card), door.status().key_versions) == ("bad-card", (2,))
    assert "revoked or replaced" in sit("card rekey", lost, status=1).stderr
    assert "did not issue" in sit("card rekey", VirtualCard(), status=1).stderr
    sit("card rekey", card)
    assert touch(card) == "card"


def test_a_stale_copy_of_the_folder_overrules_a_door_only_when_told(run, site, door, enrol, touch, tmp_path):
    card = enrol("Ada")
    shutil.copytree(site.folder, stale := tmp_path / "stale")
    for group in "abc":
        run(f"site group add {group}")
    run("people change Ada --until 2020-01-01")
    for group in "uvwxyz":  # until its own version has passed the door's
        assert "newer copy" in run(f"site group add {group} --site {stale}", 1).stderr
    assert touch(card) == "expired"
    run(f"site push --whole --yes --site {stale}")
    assert touch(card) == "card"


@pytest.mark.parametrize(
    ("line", "reason"),
    [("people change Ada --remove-group everyone", "no-group"), ("people import {list} --yes", "expired")],
)
def test_repeating_a_change_that_a_door_missed_delivers_it(run, door, enrol, touch, tmp_path, line, reason):
    card = enrol("Ada")
    (tmp_path / "list").write_text("name,valid until\nAda,2020-01-01\n")
    line = line.format(list=tmp_path / "list")
    door.stop()
    for _ in range(2):
        assert "Door front has NOT confirmed" in run(line, 1).stderr
    door.start()
    run(line)
    assert touch(card) == reason
    assert "front" not in run(line).stderr


def test_the_highest_number_that_a_door_can_claim_stops_no_later_denial(run, site, door, sit, enrol, touch):
    enrol("Ada")
    door.tell(Deny((Denial(site.people.find("Ada").id, issue=2**31, term=2**31),)))
    run("site push")
    run("people resume Ada")
    sit("card reissue Ada --scans 2 --no-test", card := VirtualCard(), 1, 1)
    assert touch(card) == "card"
    run("people suspend Ada")
    assert touch(card) == "suspended"
    run("card revoke Ada")
    assert touch(card) == "revoked"
    door.tell(Deny((Denial(site.people.find("Ada").id, issue=2**62),)))
    run("site push")
    assert site.people.find("Ada").denial.issue == 2**31 + 1


def test_ending_a_lockdown_names_a_door_that_keeps_its_own(run, door):
    run("site lockdown on")
    door.tell(SetLockdown(True))
    said = run("site lockdown off", 1).stderr
    assert "Door front is STILL locked down" in said
    assert "Confirmed" not in said
    door.tell(SetLockdown(False))
    run("site lockdown off")
