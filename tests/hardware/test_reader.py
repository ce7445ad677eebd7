"""What holds for any reader, run on the real pcscd and on the virtual one alike."""

import pytest
from msgspec.structs import replace

from digitgate.card.link import CardGone
from digitgate.hardware.child import DeviceError
from digitgate.hardware.reader import ReaderProcess, list_readers
from digitgate.hardware.settings import ReaderSettings
from digitgate_sim.faults import Fault
from digitgate_sim.reader import VirtualReader
from tests.testbed.pcsc import PcscReader

COMMAND, GET_SERIAL, OK = bytes.fromhex("9060000000"), bytes.fromhex("FFCA000000"), b"\x90\x00"
LONG = 60


class Echo:
    def __init__(self, name=b"A"):
        self.name = name

    def transmit(self, apdu):
        return self.name + apdu + OK


class Pulled:
    def transmit(self, apdu):
        raise CardGone("pulled")


@pytest.fixture
def pcscd(use):
    with use(PcscReader()) as pad:
        yield pad


@pytest.fixture(params=["pcscd", "virtual"])
def pad(request):
    if request.param == "pcscd":
        yield request.getfixturevalue("pcscd")
    else:
        with VirtualReader() as pad:
            yield pad


def reader_on(pad, **changes):
    settings = replace(getattr(pad, "settings", ReaderSettings()), **{"timeout": LONG, **changes})
    return ReaderProcess(settings, getattr(pad, "command", None))


@pytest.fixture
def reader(pad):
    with reader_on(pad) as reader:
        reader.open()
        yield reader


def touch(pad, reader, card):
    pad.present(card)
    assert reader.wait_for_card(LONG)


def test_a_card_is_one_touch_however_long_it_lies(pad, reader):
    assert not reader.wait_for_card(0.05)
    touch(pad, reader, Echo())
    assert reader.transmit(COMMAND) == b"A" + COMMAND + OK
    reader.release()
    assert not reader.wait_for_card(0.5)
    with pytest.raises(CardGone):
        reader.transmit(COMMAND)


def test_a_swap_between_two_calls_is_a_new_touch_and_never_continues_the_old_one(pad, reader):
    touch(pad, reader, Echo(b"A"))
    pad.present(Echo(b"B"))
    for _ in range(2):
        with pytest.raises(CardGone):
            reader.transmit(COMMAND)
    assert reader.wait_for_card(LONG)
    assert reader.transmit(COMMAND).startswith(b"B")


def test_a_card_lying_at_the_start_is_no_touch_but_the_desk_can_take_it(pad, reader):
    touch(pad, reader, Echo())
    reader.close()
    assert not reader.wait_for_card(0.5)
    for _ in range(2):
        assert reader.take_card(LONG)
        assert reader.transmit(COMMAND).startswith(b"A")


def test_a_card_pulled_mid_command_is_gone_and_the_next_one_is_read(pad, reader):
    touch(pad, reader, Pulled())
    with pytest.raises(CardGone):
        reader.transmit(COMMAND)
    touch(pad, reader, Echo())
    assert reader.transmit(COMMAND).startswith(b"A")


def test_a_hung_reader_is_given_up_at_its_deadline(pad):
    with reader_on(pad, timeout=0.5) as reader:
        reader.open()
        touch(pad, reader, Echo())
        pad.fail(Fault.HANG)
        with pytest.raises(DeviceError, match="did not answer"):
            reader.transmit(COMMAND)
    pad.mend()
    with reader_on(pad) as reader:
        reader.open()
        touch(pad, reader, Echo(b"B"))
        assert reader.transmit(COMMAND).startswith(b"B")


def test_a_reader_that_goes_ends_the_wait_and_comes_back(pad, reader, in_background):
    waiting = in_background(reader.wait_for_card, 200)
    pad.fail(Fault.VANISH)
    assert isinstance(waiting.exception(LONG), DeviceError)
    with pytest.raises(DeviceError, match="no card reader is connected"):
        reader.open()
    pad.mend()
    reader.open()
    touch(pad, reader, Echo())


def test_a_stopped_pcscd_is_named_and_its_return_is_enough(pcscd):
    with reader_on(pcscd) as reader:
        reader.open()
        pcscd.stop()
        for call in (lambda: reader.wait_for_card(LONG), reader.open, list_readers):
            with pytest.raises(DeviceError, match="pcscd is not running"):
                call()
        pcscd.start()
        reader.open()
        touch(pcscd, reader, Echo())


def test_only_the_configured_reader_is_used(pcscd):
    assert list_readers() == ["Virtual PCD 00 00", "Virtual PCD 00 01"]
    for match, problem in [("", "more than one card reader"), ("ACR1252", "no card reader fits.*Virtual PCD 00 00")]:
        with pytest.raises(DeviceError, match=problem):
            reader_on(pcscd, match=match).open()
    with reader_on(pcscd, match="pcd 00 01") as other:
        other.open()
        pcscd.present(Echo())
        assert not other.take_card(0.5)


def test_a_card_without_apdus_gives_its_serial_number_and_refuses_the_rest(pcscd):
    classic = Echo()
    classic.atr = bytes.fromhex("3B8F8001804F0CA000000306030001000000006A")
    with reader_on(pcscd) as reader:
        reader.open()
        touch(pcscd, reader, classic)
        assert reader.transmit(COMMAND) == b"\x6a\x81"
        assert reader.transmit(GET_SERIAL).startswith(b"A")
