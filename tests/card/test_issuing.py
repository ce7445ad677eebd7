import copy
from dataclasses import replace as amend

import pytest
from msgspec.structs import replace

from digitgate.access.roster import Mode
from digitgate.card.codes import Command
from digitgate.card.frames import Declined
from digitgate.card.layout import File, KeyNumber, application_id, read_key
from digitgate.card.reading import CardRefused, ForeignCard, read_record
from digitgate.vault import SiteKeys
from digitgate_admin.issuing import TemplatesDoNotFit, UnsuitableCard, inspect, issue, rekey, wipe
from digitgate_admin.issuing.driver import DeskDesfire
from digitgate_sim.card import VirtualBadge, VirtualCard, forged, issued

OTHER = b"\1\2\3"


def contents(card):
    return copy.deepcopy(vars(card.memory))


def ours(card, keys):
    return card.memory.applications[application_id(keys.site)]


def key_values(card, keys):
    return {key.value for key in ours(card, keys).keys + card.memory.card_level.keys}


@pytest.mark.parametrize("chip", ["EV2", "EV3"])
@pytest.mark.parametrize(("size", "hands"), [("2K", 1), ("4K", 2), ("8K", 2)])
def test_a_blank_card_takes_as_many_hands_as_it_has_room_for(keys, record, chip, size, hands):
    card = VirtualCard(size, chip)
    before = inspect(card, keys)
    assert (before.kind, before.uid, before.ours, before.problem) == (f"DESFire {chip} {size}", card.uid, False, "")
    issue(card, keys, record)
    record = amend(record, templates=record.templates * hands)
    assert issue(card, keys, record) == read_record(card, keys.for_door("front")) == record
    after = inspect(card, keys)
    assert (after.ours, after.record, after.key_version, after.room) == (True, record, 1, before.room)


def test_the_stated_room_is_exact(keys, record):
    card = VirtualCard("2K")
    half = bytes(inspect(card, keys).room // 2)
    with pytest.raises(TemplatesDoNotFit):
        issue(card, keys, amend(record, templates=(half, half + b"\0")))
    assert issue(card, keys, amend(record, issue=60_000, templates=(half, half))).templates == (half, half)


def test_every_key_is_replaced_and_only_the_identify_key_is_shared(keys, record):
    first, second = (key_values(issued(keys, record), keys) for _ in range(2))
    assert len(first - {bytes(16)}) == 4
    assert first & second == {keys.generation(1).identify}


def test_a_doors_keys_change_nothing_and_no_key_reads_nothing(keys, record):
    card = issued(keys, record)
    before, driver, generation = contents(card), DeskDesfire(card), keys.generation(1)
    held = {KeyNumber.IDENTIFY: generation.identify, KeyNumber.READ: read_key(generation, keys.site, card.uid)}
    attempts = [
        lambda: driver.write(File.SEAL, b"x"),
        lambda: driver.write(File.BODY, b"x"),
        lambda: driver.change_session_key(KeyNumber.READ, bytes(16), 0),
        lambda: driver.delete_selected(application_id(keys.site)),
    ]
    for number, key in held.items():
        for attempt in attempts:
            driver.select(application_id(keys.site))
            assert driver.authenticate(number, key)
            with pytest.raises(Declined):
                attempt()
    for file in File:
        with pytest.raises(Declined):
            driver.send(Command.READ_DATA, bytes([file]) + bytes(6))
    assert contents(card) == before


def test_issuing_again_uses_no_more_memory(keys, record):
    card = issued(keys, record, "2K")
    free = card.memory.free
    for number in range(4, 8):
        assert issue(card, keys, amend(record, issue=number)).issue == number
    assert card.memory.free == free


def test_other_applications_and_their_master_key_are_left_alone(keys, record):
    card = VirtualCard("4K")
    card.add_application(OTHER, 2400)
    before = contents(card)
    issue(card, keys, record)
    assert inspect(card, keys).shared
    assert card.memory.free > 500
    rekey(card, keys.rotated())
    wipe(card, keys.rotated(), remove=True)
    assert card.memory.applications == before["applications"]
    assert card.memory.card_level == before["card_level"]


def test_two_sites_share_a_card(keys, record):
    card, neighbour = issued(keys, record, "8K"), SiteKeys.create()
    issue(card, neighbour, amend(record, issue=9))
    assert read_record(card, keys.for_door("front")) == record
    wipe(card, keys)
    assert read_record(card, neighbour.for_door("front")).issue == 9


def crowded(size):
    card = VirtualCard("2K")
    card.add_application(OTHER, size)
    return card


def locked(settings):
    card = VirtualCard()
    card.memory.card_level.settings = settings
    return card


@pytest.mark.parametrize(
    ("card", "reason"),
    [
        (VirtualCard(chip="EV1"), "DESFire EV1 4K"),
        (crowded(2000), "too small"),
        (locked(0x0B), "lets nobody add"),
        (locked(0x09), "lets nobody add"),
    ],
)
def test_an_unsuitable_card_is_named_before_anything_is_written(keys, record, card, reason):
    before = contents(card)
    with pytest.raises(UnsuitableCard, match=reason):
        issue(card, keys, record)
    assert contents(card) == before


def test_a_badge_is_named_as_no_desfire(keys, record):
    badge = VirtualBadge()
    assert inspect(badge, keys).serial == badge.serial
    with pytest.raises(UnsuitableCard, match="not a DESFire"):
        issue(badge, keys, record)


def test_templates_that_do_not_fit_stay_in_the_store(keys, record):
    card = crowded(1500)
    before = contents(card)
    with pytest.raises(TemplatesDoNotFit) as error:
        issue(card, keys, record)
    assert error.value.room == inspect(card, keys).room < 1200
    assert contents(card) == before
    assert issue(card, keys, amend(record, templates=(), in_store=True)).in_store


@pytest.mark.parametrize("rights", [b"\xee\xee", b"\x00\x20"])
def test_an_application_prepared_with_weaker_rights_is_not_adopted(keys, record, rights):
    card = VirtualCard()
    application = card.memory.create_application(application_id(keys.site), 0x01, 3, aes=True)
    card.memory.create_file(application, File.BODY, False, 3, rights, 2000)
    with pytest.raises(UnsuitableCard, match="someone else"):
        issue(card, keys, record)


def test_rekeying_keeps_the_record_even_from_a_retired_generation(keys, record):
    card, newer = issued(keys, record, "2K"), replace(keys, newest=5, oldest=5)
    old_keys = key_values(card, keys)
    assert (inspect(card, newer).record, inspect(card, newer).key_version) == (record, 1)
    assert rekey(card, newer) == read_record(card, newer.for_door("front")) == record
    assert inspect(card, newer).key_version == 5
    assert not key_values(card, keys) & old_keys
    with pytest.raises(CardRefused):
        read_record(card, keys.for_door("stolen"))


def test_rekeying_does_not_sign_a_forged_record(keys, record):
    with pytest.raises(CardRefused, match="not signed"):
        rekey(forged(keys, record), keys.rotated())


def test_a_copy_made_with_stolen_door_keys_gets_no_new_keys(keys, record):
    emulated = issued(keys, record)
    ours(emulated, keys).keys[KeyNumber.WRITE].value = bytes(16)
    with pytest.raises(CardRefused):
        rekey(emulated, keys.rotated())
    assert inspect(emulated, keys).record is None


def test_a_desk_that_missed_a_rotation_says_so(keys, record):
    with pytest.raises(UnsuitableCard, match="another desk"):
        issue(issued(keys.rotated(), record), keys, record)


@pytest.mark.parametrize("random_id", [False, True])
def test_a_wiped_card_is_blank_for_any_site(keys, record, random_id):
    card = VirtualCard("2K", random_id=random_id)
    issue(card, keys, record)
    wipe(card, keys.rotated())
    assert (card.memory.applications, card.memory.free) == ({}, 2560)
    neighbour = SiteKeys.create()
    issue(card, neighbour, amend(record, mode=Mode.CARD_ONLY, templates=()))
    assert bytes(16) not in key_values(card, neighbour)


def test_a_wiped_shared_card_holds_zeros_and_can_be_reused(keys, record):
    card = crowded(500)
    issue(card, keys, record)
    wipe(card, keys)
    assert not any(any(file.content) for file in ours(card, keys).files.values())
    assert "wiped" in inspect(card, keys).damage
    assert issue(card, keys, record) == record


@pytest.mark.parametrize("change", [wipe, rekey])
def test_another_sites_card_is_left_as_it_is(keys, record, change):
    card = issued(SiteKeys.create(), record)
    before = contents(card)
    with pytest.raises(ForeignCard):
        change(card, keys)
    assert contents(card) == before
