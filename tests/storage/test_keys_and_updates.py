import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from digitgate.access.roster import Holder, Mode
from digitgate.errors import DigitgateError
from digitgate.formats import FormatError, pack, unpack
from digitgate.runtime.protocol import Call, Unlock
from digitgate.update import Enrolment, Update, UpdateRefused, open_update, seal_update
from digitgate.vault import DoorKeys, SiteKeys, WrongPassphrase

SITE = SiteKeys.create()
DOOR = SITE.for_door("front")
UPDATE = Update(3, 2, (Enrolment(Holder("a" * 16, Mode.FINGERS), (b"a template",)),))
SEALED = seal_update(UPDATE, SITE)


def test_site_keys_open_only_with_their_passphrase_however_its_accents_are_typed():
    locked = SITE.lock("caf\u00e9 door", cost=4)
    assert SiteKeys.unlock(locked, "cafe\u0301 door") == SITE
    assert SITE.signing not in locked
    with pytest.raises(WrongPassphrase):
        SiteKeys.unlock(locked, "cafe door")


def test_door_gets_no_key_that_signs_and_a_store_key_of_its_own():
    assert DoorKeys.from_bytes(DOOR.to_bytes()) == DOOR
    assert SITE.signing not in DOOR.to_bytes()
    assert SITE.root not in DOOR.to_bytes()
    assert SITE.for_door("back").store != DOOR.store


def test_keys_never_print():
    assert [repr(keys) for keys in (SITE, DOOR, DOOR.generations[0])] == ["<SiteKeys>", "<DoorKeys>", "<Generation>"]


def test_rotation_keeps_old_generations_at_doors_until_they_are_retired():
    rotated = SITE.rotated()
    assert rotated.for_door("front").generations == (rotated.generation(2), *DOOR.generations)
    assert replace(rotated, oldest=2).for_door("front").generation(1) is None


def test_update_is_encrypted_and_opens_at_the_sites_door():
    assert b"a template" not in SEALED
    assert open_update(SEALED, DOOR) == UPDATE


def test_update_with_any_byte_changed_or_cut_short_is_refused():
    for place in range(len(SEALED)):
        for bad in (SEALED[:place], SEALED[:place] + bytes([SEALED[place] ^ 1]) + SEALED[place + 1 :]):
            with pytest.raises(UpdateRefused):
                open_update(bad, DOOR)


def test_thief_with_every_symmetric_key_cannot_make_an_update():
    with pytest.raises(UpdateRefused, match="not signed"):
        open_update(seal_update(UPDATE, replace(SITE, signing=bytes(32))), DOOR)


def test_stolen_door_cannot_read_updates_after_a_rotation():
    with pytest.raises(UpdateRefused, match="key version 2"):
        open_update(seal_update(UPDATE, SITE.rotated()), DOOR)


SAMPLES = [(Update, pack(UPDATE)), (DoorKeys, pack(DOOR)), (Call, pack(Call(Unlock(3), "admin")))]


@given(st.sampled_from(SAMPLES), st.integers(0, 300), st.binary(max_size=8), st.integers(0, 8))
def test_any_damage_to_a_packed_value_parses_to_its_type_or_is_a_format_error(sample, place, inserted, removed):
    kind, packed = sample
    place %= len(packed)
    try:
        parsed = unpack(packed[:place] + inserted + packed[place + removed :], kind, "it")
    except FormatError:
        return
    assert isinstance(parsed, kind)


def test_deep_nesting_is_refused():
    with pytest.raises(DigitgateError):
        unpack(b"\x01\x81\xa1x" + b"\x91" * 1_000_000, Call, "the request")
