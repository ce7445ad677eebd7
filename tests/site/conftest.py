import json
from pathlib import Path

import pytest

from digitgate_admin.site import Door
from digitgate_admin.site.delivery import deliver
from digitgate_sim.card import VirtualCard
from tests.site.machines import InstalledDoor, path_with_sudo, sitting
from tests.system.hands import hand
from tests.technician.conftest import _private_machine, attach, run, site  # noqa: F401


@pytest.fixture(autouse=True)
def _no_real_root_or_hosts(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", path_with_sudo(tmp_path))
    monkeypatch.setenv("DIGITGATE_SSH", "false")


@pytest.fixture
def door(site, tmp_path, attach):  # noqa: F811
    """The door `front`, on this machine."""
    (tmp_path / "front").mkdir()
    door = attach(InstalledDoor(tmp_path / "front", keys=site.unlock(), real=False))
    site.doors.put(Door(door.name, socket=str(door.socket)))
    assert [receipt.problem for receipt in deliver(site)] == [""]
    return door


@pytest.fixture
def sit(run, door):  # noqa: F811
    """Run a command with a card on the reader, and the hands of these drawn people on the glass in turn."""

    def sit(line, card=None, *people, status=0):
        with sitting(door, card, people):
            return run(line, status)

    return sit


@pytest.fixture
def enrol(run, sit):  # noqa: F811
    def enrol(name, person=1, options="", card=None):
        card = card or VirtualCard()
        run(f"people add '{name}'")
        sit(f"people enrol '{name}' --consent --scans 2 --no-test {options}", card, person, person)
        return card

    return enrol


@pytest.fixture
def touch(door):
    """Why the door opened, or did not."""

    def touch(card, person=1):
        door.until(lambda: door.is_locked)
        return door.enter(card, hand(person, 2)).reason

    return touch


@pytest.fixture
def report(run):  # noqa: F811
    return lambda line, status=0: json.loads(run(f"{line} --json", status).stdout)


@pytest.fixture
def no_passphrase(monkeypatch):
    """Call it to take the passphrase away from later commands."""
    return lambda: monkeypatch.delenv("DIGITGATE_PASSPHRASE_FILE")


@pytest.fixture
def back_up(run):  # noqa: F811
    return lambda: Path(run("site backup").stdout.strip())


@pytest.fixture
def elsewhere(tmp_path, monkeypatch):
    """Call it to move later commands to a machine with no site."""

    def move():
        monkeypatch.setenv("DIGITGATE_SITE", str(tmp_path / "elsewhere"))
        return tmp_path / "elsewhere"

    return move
