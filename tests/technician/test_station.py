import pytest

from digitgate import Model
from digitgate.card.link import CardGone
from digitgate.card.reading import read_serial
from digitgate.errors import DigitgateError
from digitgate_admin.cli.device_options import Devices
from digitgate_admin.station.coaching import capture, with_card
from digitgate_admin.station.devices import NoCard, open_station
from digitgate_sim.card import VirtualCard
from digitgate_sim.hands import empty_glass
from tests.system.hands import hand
from tests.system.rig import EXIT
from tests.technician.people import enrol
from tests.technician.terminal import Terminal
from tests.testbed.pcsc import PcscReader
from tests.testbed.sane import SaneScanner


def test_borrowed_devices_work_and_so_does_the_exit_button(door):
    card = VirtualCard()
    door.glass.lay(hand(1))
    with open_station(Devices()) as station:
        assert station.scan().shape == hand(1).shape
        with pytest.raises(NoCard):
            station.wait_for_card(0.05)
        door.pad.present(card)
        link = station.wait_for_card()
        assert read_serial(link) == card.serial
        door.pad.remove()
        with pytest.raises(CardGone):
            link.transmit(bytes.fromhex("FFCA000000"))
        door.press(EXIT)
        assert door.pulses == 1
    door.until(lambda: not door.status().lent)


def test_a_second_technician_is_turned_away_and_one_may_follow_another(door):
    with open_station(Devices()) as first:
        with pytest.raises(DigitgateError, match="scanner and reader"), open_station(Devices()):
            pass
        first.scan()
    for _ in range(5):
        with open_station(Devices()) as station:
            assert station.find_card(0) is None


def test_a_loan_ends_by_itself(door):
    with open_station(Devices(), seconds=0.1) as station:
        door.wait_for("changed", "returned")
        with pytest.raises(DigitgateError, match="reader back"):
            station.scan()


@pytest.mark.parametrize("mishap", [Terminal.ctrl_c, Terminal.hang_up])
def test_the_door_returns_to_service_however_a_command_ends(site, door, tmp_path, mishap):
    _, card = enrol(site, "Ada")
    door.glass.lay(hand(1))
    with Terminal("model", "collect", "Ada", tmp_path / "scans", "--consent") as terminal:
        terminal.answer("Press Enter", "")
        terminal.expect("Scan 2 of 4")
        assert door.status().lent
        mishap(terminal)
        assert terminal.finish() != 0
    door.wait_for("changed", "returned")
    assert door.enter(card, hand(1, 2)).outcome == "granted"
    assert not list(tmp_path.rglob("*.png"))


def test_each_retry_is_coached_and_the_tries_are_bounded(door, capsys):
    model = Model.load()
    with open_station(Devices()) as station:
        door.glass.lay(empty_glass(), hand(1, fingers=3), hand(1))
        capture(station, model, "Scan 1 of 1")
        advice = [line for line in capsys.readouterr().err.splitlines() if line.startswith("Again.")]
        assert len(set(advice)) == 2
        assert "No hand was seen" in advice[0]
        door.glass.clear()
        with pytest.raises(DigitgateError, match="none of 5 scans was usable; the last was 'no-hand'"):
            capture(station, model, "Scan 1 of 1")


def test_work_on_a_torn_card_is_repeated(door):
    card, tries = VirtualCard(), []

    def work(link):
        tries.append(link)
        if len(tries) == 1:
            door.pad.present(card)  # lifted, and laid down again
        return read_serial(link)

    with open_station(Devices()) as station:
        door.pad.present(card)
        assert with_card(station, work) == card.serial
    assert len(tries) == 2


def test_a_desk_finds_its_only_scanner_and_asks_which_reader(attach):
    glass, pad, card = attach(SaneScanner()), attach(PcscReader()), VirtualCard()
    glass.lay(hand(1))
    pad.present(card)
    with open_station(Devices()) as station:
        Model.load().encode(station.scan())
        with pytest.raises(DigitgateError, match=r"give --reader .*00 00; .*00 01"):
            station.wait_for_card()
    with open_station(Devices(reader="00 00")) as station:
        assert read_serial(station.wait_for_card()) == card.serial


def test_a_desk_without_devices_says_which_is_missing():
    with open_station(Devices()) as station:
        with pytest.raises(DigitgateError, match="no scanner was found"):
            station.scan()
        with pytest.raises(DigitgateError, match="pcscd is not running"):
            station.wait_for_card()
