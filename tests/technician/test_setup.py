from pathlib import Path

import pytest

from digitgate.config import load_config
from digitgate.hardware.messages import FoundScanner
from digitgate.hardware.reader import ReaderProcess
from digitgate.hardware.scanner import ScannerProcess
from digitgate_admin.setup import steps
from digitgate_admin.setup.starting_config import is_configured, starting_config
from tests.technician.terminal import Terminal
from tests.testbed.gpio import Board
from tests.testbed.pcsc import PcscReader
from tests.testbed.sane import SaneScanner

SCRIPTED = ("site", "setup", "--yes", "--reader", "00 00", "--unlocks-when", "low")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "door.toml"


@pytest.fixture
def machine(attach):
    def machine(label="pinctrl-bcm2711"):
        attach(SaneScanner())
        attach(PcscReader())
        return attach(Board(label))

    return machine


def test_a_guided_set_up_writes_a_commented_config_that_opens_the_devices(machine, path):
    board = machine()
    path.write_text(starting_config())
    assert not is_configured(path)
    with Terminal("site", "setup") as terminal:
        terminal.answer("door's name", "no good")
        terminal.answer("door's name", "Back-2")
        terminal.answer("Which level unlocks", "")
        terminal.answer("Which level unlocks", "low")
        terminal.answer("Which card reader", "1")
        terminal.answer("GPIO number", "27")
        terminal.answer("exit button", "y")
        for _ in range(5):
            terminal.answer("wired to GPIO", "")
        assert terminal.finish() == 0
    config = load_config(path)
    assert (config.name, config.pins.strike.pin, config.pins.strike.unlocks_when) == ("back-2", 27, "low")
    assert config.pins.exit_button
    assert (config.pins.fire, config.pins.alarm, config.pins.chip, config.timing.alarm) == (None, None, "", 30)
    assert len(path.read_text().splitlines()) == len(starting_config().splitlines())
    with ScannerProcess(config.scanner) as scanner, ReaderProcess(config.reader) as reader:
        assert scanner.open()
        assert reader.open().endswith("00 00")
    assert board.level(27) is None


def test_a_script_names_another_boards_chip_and_the_old_config_is_kept(machine, path):
    machine("sunxi-pio")
    path.write_text("# mine\n")
    with Terminal(*SCRIPTED, "--with", "alarm", "--with", "fire") as terminal:
        assert terminal.finish() == 0
    pins = load_config(path).pins
    assert pins.chip == "sunxi-pio"
    assert None not in (pins.alarm, pins.fire)
    assert Path(f"{path}.old").read_text() == "# mine\n"


def test_a_pin_clash_or_ctrl_c_writes_nothing(machine, path):
    machine()
    with Terminal(*SCRIPTED, "--strike-pin", "22") as terminal:
        terminal.expect("both on pin 22")
        assert terminal.finish() == 1
    with Terminal("site", "setup") as terminal:
        terminal.expect("door's name")
        terminal.ctrl_c()
        assert terminal.finish() == 1
    assert not list(path.parent.glob("*door.toml*"))


def test_the_relays_polarity_is_never_guessed(run, path):
    assert "cannot be guessed" in run("site setup --yes", 2).stderr
    assert not path.exists()


def test_a_config_in_use_is_not_replaced_unasked(run, path):
    path.write_text("# mine\n")
    assert "--yes" in run("site setup --unlocks-when high", 1).stderr
    assert path.read_text() == "# mine\n"


def test_devices_are_named_by_what_outlasts_replugging(monkeypatch):
    scanners = [FoundScanner("genesys", f"genesys:libusb:001:00{n}", "Canon", f"LiDE {n}20") for n in (1, 2)]
    readers = ["ACS ACR1252 [ACR1252 Reader PICC] 01 00", "ACS ACR1252 [ACR1252 Reader SAM] 02 00"]
    monkeypatch.setattr(steps, "list_scanners", lambda: scanners)
    monkeypatch.setattr(steps, "list_readers", lambda: readers)
    assert steps.find_scanner("220") == {"scanner.backend": "genesys", "scanner.match": "LiDE 220"}
    assert steps.find_reader("picc") == {"reader.match": "ACS ACR1252 [ACR1252 Reader PICC]"}
