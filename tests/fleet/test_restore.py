import shutil

import pytest

from digitgate.access.roster import Denial
from digitgate_admin.fleet.membership import retire
from digitgate_admin.site import Site
from digitgate_admin.site.denying import erase, revoke
from tests.fleet.rig import PASSPHRASE
from tests.testbed.waiting import wait_for


@pytest.mark.parametrize("in_place", [False, True], ids=["elsewhere", "in place"])
def test_an_old_backup_revives_nobody_whom_a_door_knows_to_be_gone(rig, in_place):
    stays, lost, gone = rig.add_person(), rig.add_person(), rig.add_person([b"template"])
    door = rig.door("front", heartbeat=5)
    rig.run("site", "backup", rig.folder / "old.backup")
    later = rig.add_person()
    with rig.site.change():
        revoke(rig.site, lost)
        erase(rig.site, [gone.id], "asked")
    assert rig.problems(rig.site) == {}
    folder = rig.site.folder if in_place else rig.folder / "restored"
    if not in_place:
        rig.stop_collector()
    rig.run("site", "restore", rig.folder / "old.backup", "--yes", "--site", folder)
    rig.run("site", "push", "--site", folder)
    with Site(folder) as restored:
        assert restored.people.get(gone.id) is None
        assert not restored.people.get(lost.id).has_credential
        assert door.status().serial == restored.serial
    assert door.store.standing(stays.id)
    assert door.store.standing(later.id) is None


def test_a_stale_copy_of_the_site_is_never_told_that_a_door_has_its_changes(rig):
    door = rig.door("front")
    rig.stop_collector()
    shutil.copytree(rig.site.folder, rig.folder / "copy")
    rig.add_person()
    assert rig.problems(rig.site) == {}
    with Site(rig.folder / "copy", lambda: PASSPHRASE) as copy:
        rig.run("fleet", "status", "--site", copy.folder, status=1)
        wait_for(lambda: copy.doors.find("front").ahead)
        copy.unlock()
        with copy.change():
            copy.set_lockdown(False)
        assert copy.serial == door.status().serial
        assert "newer copy" in rig.problems(copy)["front"]


def test_a_retired_door_that_an_old_backup_lists_is_not_believed(rig):
    person = rig.add_person()
    front, stolen = rig.door("front"), rig.door("back")
    rig.run("site", "backup", rig.folder / "old.backup")
    rig.stop_collector()
    retire(rig.site, "back")
    front.stop()
    front.keys = rig.site.unlock().rotated().for_door("front")
    front.start()
    stolen.deny([Denial(person.id, erased=True)])
    elsewhere = "--site", rig.folder / "restored"
    said = rig.run("site", "restore", rig.folder / "old.backup", "--yes", *elsewhere).stderr
    assert "Door back gets no keys" in said
    said = rig.run("site", "push", *elsewhere, status=1).stderr
    assert "Confirmed by front." in said
    assert "fleet retire back" in said
    assert "fleet retire back" in rig.run("fleet", "status", *elsewhere, status=1).stdout
    with Site(rig.folder / "restored") as restored:
        assert restored.people.get(person.id).has_credential
        assert "denials" not in [event.reason for event in restored.log.after(None, 999) if event.door == "back"]
