"""Each parser gives back exactly what was stored, or a message. Card replies are in tests/card/test_reading.py."""

import hashlib
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from digitgate.access.roster import Denial, Holder, Mode
from digitgate.card.record import SEAL_BYTES, Record, Seal, open_record, seal_record
from digitgate.errors import DigitgateError
from digitgate.formats import FormatError
from digitgate.update import Enrolment, Update, UpdateRefused, open_update, seal_update
from digitgate.vault import DoorKeys, SiteKeys
from digitgate_admin.site.archive import MAGIC, Contents, open_backup, seal_backup
from digitgate_admin.site.hearing import HIGHEST_NUMBER
from digitgate_admin.site.keys import Keyring
from tests.formats.contents import KEYS, PASSPHRASE, RECORD, UID, UPDATE

DOOR, KEYRING = KEYS.for_door("front"), Keyring.of(KEYS, PASSPHRASE, cost=1)
CONTENTS = Contents(1.9e9, True, b"a database", b"a log")

ids, counts = st.binary(min_size=8, max_size=8).map(bytes.hex), st.integers(0, HIGHEST_NUMBER)
days, modes = st.none() | st.dates(), st.sampled_from(Mode)
hands = st.lists(st.sampled_from([1, 255, 256, 1100]).map(bytes) | st.binary(), max_size=2).map(tuple)
holders = st.builds(Holder, ids, modes, counts, counts, st.tuples(st.text()), days, days, days, st.booleans())
updates = st.builds(
    Update,
    counts,
    counts,
    st.lists(st.builds(Enrolment, holders, hands), max_size=3).map(tuple),
    st.lists(st.builds(Denial, ids, counts, counts, st.booleans()), max_size=3).map(tuple),
)
# Where, as a share of the length; how many bytes go; and what takes their place.
splices = st.tuples(st.floats(0, 1), st.sampled_from([0, 1, 2, 16, 10_000]), st.binary(max_size=8))


def spliced(content, splice):
    share, removed, inserted = splice
    place = round(share * len(content))
    return content[:place] + inserted + content[place + removed :]


@pytest.fixture(scope="module")
def read_backup(tmp_path_factory):
    path = tmp_path_factory.mktemp("damage") / "backup"

    def read(content):
        path.write_bytes(content)
        return open_backup(path, lambda: PASSPHRASE)

    return read


@given(st.builds(Record, ids, counts, modes, hands, st.booleans()))
def test_any_record_reads_back(record):
    seal, body = seal_record(record, UID, KEYS)
    assert open_record(Seal.from_bytes(seal.to_bytes()), body, UID, DOOR) == record


@given(splices)
def test_a_changed_record_is_refused(splice):
    seal, body = seal_record(RECORD, UID, KEYS)
    changed = spliced(whole := seal.to_bytes() + body, splice).ljust(SEAL_BYTES, b"\0")
    if changed != whole:
        with pytest.raises(FormatError):
            open_record(Seal.from_bytes(changed[:SEAL_BYTES]), changed[SEAL_BYTES:], UID, DOOR)


@given(updates)
def test_any_update_reads_back(update):
    assert open_update(seal_update(update, KEYS), DOOR) == update


@given(splices)
def test_a_changed_update_is_refused(splice):
    if (changed := spliced(whole := seal_update(UPDATE, KEYS), splice)) != whole:
        with pytest.raises(UpdateRefused):
            open_update(changed, DOOR)


@given(st.builds(Contents, st.floats(0, 4e9), st.booleans(), st.binary(), st.binary()))
def test_any_backup_reads_back(read_backup, contents):
    assert read_backup(seal_backup(contents, KEYRING)) == (contents, KEYS)


@given(splices)
def test_a_changed_backup_is_called_cut_short_or_damaged(read_backup, splice):
    if (changed := spliced(whole := seal_backup(CONTENTS, KEYRING), splice)) != whole:
        with pytest.raises(FormatError, match="cut short"):
            read_backup(changed)


@given(splices)
def test_a_changed_backup_with_a_right_checksum_gives_nothing_false(read_backup, splice):
    body = spliced(seal_backup(CONTENTS, KEYRING)[len(MAGIC) + 32 :], splice)
    with suppress(DigitgateError):
        assert read_backup(MAGIC + hashlib.sha256(body).digest() + body) == (CONTENTS, KEYS)


@given(splices)
def test_changed_issuing_keys_give_nothing_false(splice):
    with suppress(DigitgateError):
        assert SiteKeys.unlock(spliced(KEYRING.locked, splice), PASSPHRASE) == KEYS


@given(splices)
def test_changed_door_keys_are_refused_or_verify_without_a_crash(splice):
    with suppress(DigitgateError):
        keys = DoorKeys.from_bytes(spliced(DOOR.to_bytes(), splice))
        assert open_update(seal_update(UPDATE, KEYS), keys) == UPDATE
