from dataclasses import replace as amend

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from digitgate.access.roster import Mode
from digitgate.card.layout import File, application_id
from digitgate.card.link import CardGone
from digitgate.card.reading import CardRefused, ForeignCard, is_random_serial, read_record, read_serial
from digitgate.card.record import Record, Seal, open_record, seal_record
from digitgate.formats import FormatError
from digitgate.vault import SiteKeys
from digitgate_admin.issuing import issue
from digitgate_sim.card import VirtualBadge, VirtualCard, cloned_serial, copied, forged, issued

KEYS = SiteKeys(b"site" * 2, b"s" * 32, b"r" * 32)
DOOR = KEYS.for_door("front")
RECORD = Record("0123456789abcdef", 1, Mode.CARD, (b"template" * 20,))


class Meddler:
    """Stands between a card and the reader, and may change each reply."""

    def __init__(self, card, change):
        card.reset()
        self.card, self.change, self.count = card, change, 0

    def transmit(self, apdu):
        self.count += 1
        return self.change(self.count - 1, self.card.transmit(apdu))


@pytest.fixture(scope="module")
def card():
    return issued(KEYS, RECORD)


@pytest.fixture(scope="module")
def steps(card):
    link = Meddler(card, lambda _, reply: reply)
    assert read_record(link, DOOR) == RECORD
    return link.count


def test_a_random_id_card_is_read_by_its_real_uid():
    card = VirtualCard(random_id=True)
    issue(card, KEYS, RECORD)
    card.reset()
    assert is_random_serial(read_serial(card))
    assert read_record(card, DOOR) == RECORD


@pytest.mark.parametrize("serial", ["04A1B2C3", "08A1B2C3D4E5F6"])
def test_a_fixed_serial_is_not_random(serial):
    assert not is_random_serial(read_serial(VirtualBadge(bytes.fromhex(serial))))


@pytest.mark.parametrize("reply", ["", "9000", "6300", "0102039000", "010203046300", "01" * 11 + "9000"])
def test_no_serial_is_a_retry(reply):
    with pytest.raises(CardGone):
        read_serial(Meddler(VirtualBadge(), lambda *_: bytes.fromhex(reply)))


def test_cards_that_are_not_ours_are_foreign(card):
    for other in (VirtualCard(), VirtualCard(chip="EV1"), cloned_serial(card), issued(SiteKeys.create(), RECORD)):
        with pytest.raises(ForeignCard):
            read_record(other, DOOR)


def test_forged_and_copied_records_are_refused(card):
    for fake in (forged(KEYS, RECORD), copied(KEYS, card)):
        with pytest.raises(CardRefused, match="not signed by this site for this card"):
            read_record(fake, DOOR)


def test_our_application_under_other_keys_is_refused():
    with pytest.raises(CardRefused, match="keys are wrong"):
        read_record(issued(replace(KEYS, root=b"x" * 32), RECORD), DOOR)


def test_an_older_generation_works_until_it_is_retired(card):
    newer = KEYS.rotated().rotated()
    assert read_record(card, newer.for_door("front")).key_version == 1
    with pytest.raises(CardRefused, match="retired"):
        read_record(card, replace(newer, oldest=2).for_door("front"))


def test_a_record_sealed_under_a_retired_generation_is_refused():
    seal, body = seal_record(RECORD, bytes(7), KEYS)
    with pytest.raises(FormatError, match="generation 1"):
        open_record(seal, body, bytes(7), replace(KEYS, newest=2, oldest=2).for_door("front"))


def test_a_record_with_any_byte_changed_is_refused():
    card = issued(KEYS, RECORD)
    files = card.memory.applications[application_id(KEYS.site)].files
    seal, body = files[File.SEAL].content, files[File.BODY].content
    for content, length in ((seal, len(seal)), (body, Seal.from_bytes(bytes(seal)).body_length)):
        for index in range(length):
            content[index] ^= 1
            with pytest.raises(CardRefused):
                read_record(card, DOOR)
            content[index] ^= 1
    assert read_record(card, DOOR) == RECORD


def test_a_short_record_takes_fewer_exchanges_than_a_long_one(record):
    short, long = issued(KEYS, amend(record, mode=Mode.CARD_ONLY, templates=())), issued(KEYS, record)
    for card in (short, long):
        read_record(card, DOOR)
    assert (short.exchanges, long.exchanges) == (11, 36)


def test_no_template_or_holder_crosses_the_air_in_clear(card):
    heard = []
    read_record(Meddler(card, lambda _, reply: heard.append(reply[:-2]) or reply), DOOR)
    assert b"template" not in b"".join(heard)
    assert RECORD.holder.encode() not in b"".join(heard)
    assert "template" not in repr(RECORD)


def test_a_card_pulled_at_any_step_is_a_retry(card, steps):
    for step in range(steps):
        card.reset()
        card.tear_after(step)
        with pytest.raises(CardGone):
            read_record(card, DOOR)


@pytest.mark.parametrize("failure", ["", "00", "6300", "6F00", "9000", "6400"])
def test_a_reader_error_at_any_step_is_a_retry(card, steps, failure):
    for step in range(steps):
        link = Meddler(card, lambda index, reply, step=step: bytes.fromhex(failure) if index == step else reply)
        with pytest.raises(CardGone):
            read_record(link, DOOR)


@pytest.mark.parametrize("disowning", ["91A0", "911C", "6A82", "6D00"])
def test_a_card_that_had_our_application_never_turns_foreign(card, steps, disowning):
    for step in range(1, steps):
        link = Meddler(card, lambda index, reply, step=step: bytes.fromhex(disowning) if index == step else reply)
        with pytest.raises(CardRefused):
            read_record(link, DOOR)


@pytest.mark.parametrize("size", [0, 48, 100_000])
def test_an_endless_reply_ends(card, steps, size):
    for step in range(1, steps):
        link = Meddler(card, lambda index, reply, step=step: bytes(size) + b"\x91\xaf" if index >= step else reply)
        with pytest.raises(CardRefused):
            read_record(link, DOOR)
        assert link.count < 250


@given(st.data())
def test_any_change_to_a_reply_gives_the_true_record_or_a_known_failure(card, steps, data):
    step = data.draw(st.integers(0, steps - 1))

    def change(index, reply):
        if index != step:
            return reply
        start = data.draw(st.integers(0, len(reply) - 1))
        return reply[:start] + data.draw(st.binary(max_size=20)) + reply[start + data.draw(st.integers(0, 20)) :]

    try:
        assert read_record(Meddler(card, change), DOOR) == RECORD
    except ForeignCard:
        assert step == 0
    except (CardGone, CardRefused):
        pass
