import shlex
from contextlib import ExitStack

import pytest
from click.testing import CliRunner

from digitgate_admin.main import main
from digitgate_admin.site import Door, Site
from digitgate_admin.site.delivery import deliver
from tests.system.rig import RealDoor

PASSPHRASE = "four unrelated words here"


@pytest.fixture(autouse=True)
def _private_machine(tmp_path, monkeypatch):
    """No command finds a daemon, a site, a scanner or a reader that the test did not set up."""
    (tmp_path / "passphrase").write_text(PASSPHRASE)
    (tmp_path / "no-sane").mkdir()
    (tmp_path / "no-sane/dll.conf").touch()
    settings = {
        "DIGITGATE_SOCKET": tmp_path / "no-socket",
        "DIGITGATE_SITE": tmp_path / "site",
        "DIGITGATE_CONFIG": tmp_path / "door.toml",
        "DIGITGATE_PASSPHRASE_FILE": tmp_path / "passphrase",
        "DIGITGATE_PAUSE": 0,
        "SANE_CONFIG_DIR": tmp_path / "no-sane",
        "PCSCLITE_CSOCK_NAME": tmp_path / "no-pcscd",
    }
    for name, value in settings.items():
        monkeypatch.setenv(name, str(value))


@pytest.fixture
def run():
    def run(line, status=0):
        result = CliRunner().invoke(main, shlex.split(line), catch_exceptions=False)
        assert status in (None, result.exit_code), result.output
        return result

    return run


@pytest.fixture
def site(tmp_path):
    with Site.create(tmp_path / "site", PASSPHRASE, "Europe/Paris", cost=1) as site:
        yield site


@pytest.fixture
def attach(monkeypatch):
    """Enter a stand-in, and let commands find it."""
    with ExitStack() as attached:

        def attach(device):
            device = attached.enter_context(device)
            for name, value in device.env.items():
                monkeypatch.setenv(name, value)
            return device

        yield attach


@pytest.fixture
def start_door(site, tmp_path, attach):
    def start(real=False, **config):
        door = attach(RealDoor(tmp_path, keys=site.unlock(), config=config, real=real))
        site.doors.put(Door(door.name, socket=str(door.socket)))
        assert [receipt.problem for receipt in deliver(site)] == [""]
        return door

    return start


@pytest.fixture
def door(start_door):
    return start_door()
