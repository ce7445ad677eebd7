import pytest

from digitgate.card.codes import Command, Status
from digitgate.card.frames import Declined
from digitgate.card.link import CardGone
from digitgate_admin.issuing.driver import DeskDesfire
from digitgate_sim.card import VirtualCard

AID = b"\1\2\3"
STANDARD, BACKUP = 0, 1


@pytest.fixture
def card():
    """With two files that key 1 reads and key 2 writes."""
    card = VirtualCard("2K")
    application = card.memory.create_application(AID, 0x0F, 3, aes=True)
    for file in (STANDARD, BACKUP):
        card.memory.create_file(application, file, file == BACKUP, 3, b"\xff\x12", 200)
    return card


def session(card, key):
    card.reset()
    driver = DeskDesfire(card)
    driver.select(AID)
    assert driver.authenticate(key, bytes(16))
    return driver


def status_of(action, *arguments):
    with pytest.raises(Declined) as declined:
        action(*arguments)
    return declined.value.status


def test_only_the_named_keys_reach_a_file(card):
    session(card, 2).write(STANDARD, b"hello")
    assert session(card, 1).read(STANDARD, 5) == b"hello"
    for key in (0, 2):
        assert status_of(session(card, key).read, STANDARD, 5) == Status.WRONG_KEY
    for key in (0, 1):
        assert status_of(session(card, key).write, STANDARD, b"other") == Status.WRONG_KEY


def test_a_wrong_key_starts_no_session(card):
    driver = session(card, 1)
    assert not driver.authenticate(1, b"\1" * 16)
    assert status_of(driver.send, Command.GET_CARD_UID) == Status.WRONG_KEY


def test_only_the_master_key_changes_keys(card):
    assert status_of(session(card, 1).change_other_key, 2, bytes(16), b"\1" * 16, 1) == Status.WRONG_KEY


def test_a_file_has_an_end(card):
    assert status_of(session(card, 1).read, STANDARD, 201) == Status.PAST_THE_END


def test_a_frame_that_is_too_long_is_refused(card, monkeypatch):
    monkeypatch.setattr("digitgate.card.frames.FRAME_BYTES", 55)
    assert status_of(session(card, 2).write, STANDARD, bytes(100)) == Status.WRONG_LENGTH


def test_memory_runs_out(card):
    too_large = bytes([2, 3, 0, 0]) + card.memory.free.to_bytes(3, "little")
    assert status_of(session(card, 0).send, Command.CREATE_STANDARD_FILE, too_large) == Status.OUT_OF_MEMORY


@pytest.mark.parametrize(("file", "survives"), [(STANDARD, False), (BACKUP, True)])
def test_a_torn_write_spoils_a_standard_file_and_spares_a_backup_file(card, file, survives):
    driver = session(card, 2)
    card.tear_after(2)
    with pytest.raises(CardGone):
        driver.write(file, b"\1" * 200)
    assert (session(card, 1).read(file, 200) == bytes(200)) == survives


def test_a_backup_file_changes_only_on_commit(card):
    session(card, 2).write(BACKUP, b"lost")
    assert session(card, 1).read(BACKUP, 4) == bytes(4)
    driver = session(card, 2)
    driver.write(BACKUP, b"kept")
    driver.send(Command.COMMIT_TRANSACTION)
    assert session(card, 1).read(BACKUP, 4) == b"kept"


def test_a_random_id_changes_with_each_touch():
    card, serials = VirtualCard(random_id=True), set()
    for _ in range(5):
        card.reset()
        serials.add(card.serial)
    assert len(serials) > 1


def test_a_blank_card_takes_a_master_key_of_any_version():
    """With one of these versions, the command's CRC also fits a byte too early."""
    for version in range(256):
        card = VirtualCard()
        assert DeskDesfire(card).replace_des_master_key(b"k" * 16, version)
        assert card.memory.card_level.keys[0].version == version
