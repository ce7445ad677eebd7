import re
import stat
import subprocess
import sys

import pytest

from digitgate.access.reports import Outcome
from digitgate.config import ConfigError, load_config
from digitgate.errors import DigitgateError
from digitgate.runtime.fleet.credential import Credential
from digitgate.runtime.fleet.link import FleetLink
from digitgate.runtime.fleet.messages import topic
from digitgate.runtime.fleet.settings import FleetSettings
from digitgate_admin.fleet import broker
from digitgate_admin.fleet.membership import admit, fleet_of, new_member
from digitgate_admin.site import Door
from digitgate_admin.site.denying import revoke
from digitgate_sim.bare_door import BareDoor
from digitgate_sim.broker import LOOPBACK, free_port
from tests.fleet.rig import listen
from tests.testbed.waiting import wait_for

CONFIG = 'name = "front"\npins.strike = { pin = 17, unlocks_when = "high" }\n'


def script(path, text):
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)


def test_status_names_the_door_that_has_not_applied_a_revocation(rig):
    person = rig.add_person()
    rig.door("front", heartbeat=10)
    back = rig.door("back", heartbeat=10)
    assert "pending" not in rig.run("fleet", "status").stdout
    back.stop()
    with rig.locked.change():
        revoke(rig.locked, person)
    wait_for(lambda: not rig.health("front")["revocations_pending"])
    _, back_row, front_row = rig.run("fleet", "status", status=1).stdout.splitlines()
    assert "1 pending" in back_row
    assert front_row.split()[-2:] == ["applied", "ok"]


def test_each_retired_door_is_cut_off_and_the_rest_carry_on(rig, monkeypatch):
    monkeypatch.setattr(broker, "PROBES", 1)
    front = rig.door("front")
    for name in ("back", "side"):
        stolen = rig.door(name)
        unloaded = rig.run("fleet", "retire", name, "--yes", status=1).stderr
        assert "has not read its new files" in unloaded
        assert "digitgate site rotate --now" in unloaded
        rig.broker.reload()
        assert "refuses its certificate" in rig.run("fleet", "retire", name).stderr
        person = rig.add_person()
        assert rig.problems(rig.site) == {}
        assert front.store.standing(person.id)
        assert not stolen.store.standing(person.id)
        assert rig.client(stolen.folder / "fleet.pem", name, "#").sessions == 0
    assert [door.name for door in rig.site.doors.all()] == ["front"]


def test_a_retired_door_that_stays_connected_can_send_nothing(rig):
    rig.join("back", rig.folder / "back")
    own = topic(rig.identity("back"), "door")
    stolen = rig.client(rig.folder / "back/fleet.pem", "back", "#")
    rig.run("fleet", "retire", "back", "--yes", status=1)
    tap = rig.tap()
    stolen.send(own, b"words")
    stolen.close()
    wait_for(lambda: re.search(r"Client back\.\w+ disconnected", rig.broker.output.read_text()))
    tap.send("end", b"")
    assert listen(tap, len) == [("end", b"")]


def test_a_broker_that_is_down_is_not_taken_to_have_cut_a_door_off(rig):
    rig.join("back", rig.folder / "back")
    rig.broker.stop()
    rig.run("fleet", "retire", "back", "--yes", status=1)


def test_a_stolen_door_cannot_speak_for_its_replacement(rig):
    stolen = rig.door("front")
    stolen.stop()
    rig.door("front", folder="new")
    its_key = Credential.read(stolen.folder / "fleet.pem").link_key(stolen.keys)
    assert its_key != fleet_of(rig.site).members["front"].link_key
    stolen.start()
    wait_for(lambda: "retired" in str(rig.logged(Outcome.REFUSED)))
    person = rig.add_person()
    assert rig.problems(rig.site) == {}
    assert not stolen.store.standing(person.id)
    assert len(rig.logged(Outcome.REFUSED)) == 1
    rig.run("fleet", "init")
    rig.broker.reload()
    assert rig.client(stolen.folder / "fleet.pem", "front", "#").sessions == 0


def test_joining_installs_the_certificate_over_ssh(rig, monkeypatch):
    script(rig.folder / "ssh", f'echo "$@" >{rig.folder}/asked; cat >{rig.folder}/installed')
    monkeypatch.setenv("DIGITGATE_SSH", str(rig.folder / "ssh"))
    rig.site.doors.put(Door("front", ssh="front.invalid"))
    rig.run("fleet", "join", "Front")
    assert (rig.folder / "asked").read_text().endswith("digitgate-credential fleet.pem\n")
    assert Credential.read(rig.folder / "installed").identity == rig.identity("front")


def test_init_again_keeps_what_is_left_out_and_restarts_this_machines_broker(rig, monkeypatch):
    script(rig.folder / "systemctl", f'echo "$@" >{rig.folder}/told')
    monkeypatch.setenv("PATH", str(rig.folder))
    monkeypatch.setattr(broker, "SYSTEM_FOLDER", rig.broker.folder)
    before = fleet_of(rig.site)
    rig.run("fleet", "init")
    assert (rig.folder / "told").read_text() == "restart mosquitto\n"
    assert fleet_of(rig.site) == before


def test_init_prints_the_section_that_a_door_needs(rig):
    section = rig.run("fleet", "init", LOOPBACK, "--port", rig.port, "--listen", LOOPBACK).stdout
    (rig.folder / "door.toml").write_text(CONFIG + section)
    assert load_config(rig.folder / "door.toml").fleet == FleetSettings(LOOPBACK, rig.port)


def test_a_door_that_starts_before_it_is_admitted_is_heard_and_no_complaint_is_logged(rig):
    member, pem = new_member(rig.site, "front")
    (rig.folder / "fleet.pem").write_bytes(pem)
    tap = rig.tap()
    with BareDoor(rig.folder, "front", rig.site.unlock().for_door("front"), FleetSettings(LOOPBACK, rig.port, 600)):
        listen(tap, len)
        admit(rig.site, member)
        wait_for(lambda: rig.health("front")["in_contact"])
    assert rig.logged(Outcome.REFUSED) == []


@pytest.mark.parametrize(
    ("words", "status", "said"),
    [
        (["join", "nowhere"], 1, "no door 'nowhere'"),
        (["join", "front"], 1, "has not joined: it has no SSH address"),
        (["join", "front", "-o", "missing/fleet.pem"], 1, "cannot write"),
        (["retire", "front"], 1, "no door 'front' has joined"),
        (["init", "mqtts://broker:8883"], 2, "no mqtts://"),
        (["init", LOOPBACK, "--listen", "::1\nallow_anonymous true"], 2, "not a host name"),
        (["init", LOOPBACK, "--listen", "::1%\nallow_anonymous true"], 2, "not a host name"),
        (["init", LOOPBACK, "--broker-folder", "passphrase/x"], 1, "cannot write the broker's"),
    ],
)
def test_a_mistake_is_explained_and_changes_nothing(rig, monkeypatch, words, status, said):
    monkeypatch.chdir(rig.folder)
    rig.site.doors.put(Door("front"))
    before = fleet_of(rig.site), rig.site.doors.all()
    assert said in rig.run("fleet", *words, status=status).stderr
    assert (fleet_of(rig.site), rig.site.doors.all()) == before


def test_private_keys_are_not_left_readable_to_all(rig):
    rig.join("front", rig.folder / "front")
    holding_keys = [path for path in rig.folder.rglob("*.pem") if b"PRIVATE KEY" in path.read_bytes()]
    assert {path.name: stat.S_IMODE(path.stat().st_mode) for path in holding_keys} == {
        "fleet.pem": 0o600,
        "broker.pem": 0o640,
    }


def test_doors_stay_joined_when_the_broker_moves(rig):
    door = rig.door("front")
    door.stop()
    rig.broker.stop()
    door.settings = FleetSettings(LOOPBACK, free_port(), heartbeat=0.2)
    rig.run("fleet", "init", LOOPBACK, "--port", door.settings.port, "--listen", LOOPBACK)
    rig.broker.start()
    door.start()
    person = rig.add_person()
    rig.problems(rig.site)
    wait_for(lambda: door.store.standing(person.id))


def test_a_certificate_that_is_damaged_or_another_doors_is_named(rig):
    rig.join("back", rig.folder / "back")
    pem, keys = rig.folder / "back/fleet.pem", rig.site.unlock().for_door("front")
    whole = pem.read_bytes()
    assert Credential.parse(whole.replace(b"\n", b"\r\n"), "") == Credential.read(pem)
    for content, said in ((whole, "not made for door front"), (whole[:400], "damaged"), (b"", "damaged")):
        pem.write_bytes(content)
        with pytest.raises(DigitgateError, match=said):
            FleetLink(FleetSettings(LOOPBACK, rig.port), "front", keys, pem, None)


@pytest.mark.parametrize("setting", ['broker = "host:8883"', 'broker = ""', 'broker = "host"\nalarm_after = 10'])
def test_a_wrong_fleet_setting_is_refused(tmp_path, setting):
    (tmp_path / "door.toml").write_text(f"{CONFIG}[fleet]\n{setting}\n")
    with pytest.raises(ConfigError, match="fleet: "):
        load_config(tmp_path / "door.toml")


def test_a_single_door_and_the_help_need_no_mqtt_library():
    program = (
        "import sys; sys.modules['paho'] = None\n"
        "import digitgate.runtime.daemon, digitgate_admin.site.delivery, digitgate_admin.main as cli\n"
        "cli.main(['fleet', 'init', '--help'])"
    )
    assert "HOST" in subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout
