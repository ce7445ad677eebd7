"""Whatever any version has stored, this one opens whole."""

import shutil
import sqlite3
from contextlib import closing

import msgspec
import pytest

from digitgate.access.roster import Standing
from digitgate.card.reading import read_record
from digitgate.errors import DigitgateError
from digitgate.eventlog import EventLog
from digitgate.runtime.memory import recall
from digitgate.store import Head, Store
from digitgate.update import fingerprint, open_update
from digitgate.vault import SiteKeys, read_door_keys
from digitgate_admin.issuing import rekey
from digitgate_admin.models.vetting import read_signed
from digitgate_admin.site import Site
from digitgate_admin.site.archive import open_backup
from digitgate_admin.site.retention import limits
from digitgate_sim.card import VirtualCard
from digitgate_sim.card.memory import Application
from tests.formats import contents as c
from tests.formats.write_samples import SAMPLES

DOOR = c.KEYS.for_door("front")


@pytest.fixture(params=sorted(folder.name for folder in SAMPLES.iterdir()))
def samples(request, tmp_path):
    return shutil.copytree(SAMPLES / request.param, tmp_path / "samples")


def assert_is_the_site(folder):
    with Site(folder, lambda: c.PASSPHRASE) as site:
        assert (site.people.all(), site.doors.all(), limits(site)) == (c.PEOPLE, c.DOORS, c.RETENTION)
        assert site.update_since(0) == c.UPDATE
        assert site.people.find("example one").id == c.ON_CARD.id
        assert site.log.after(None, 9) == c.EVENTS


def test_issuing_keys(samples):
    assert SiteKeys.unlock((samples / "site.keys").read_bytes(), c.PASSPHRASE) == c.KEYS


def test_door_keys_are_still_what_the_site_derives(samples):
    assert read_door_keys(samples / "door.keys") == DOOR


def test_a_card_opens_a_door_and_the_desk_can_still_write_it(samples):
    card, saved = VirtualCard("2K", uid=c.UID), (samples / "card.json").read_bytes()
    memory = msgspec.json.decode(saved, type=tuple[Application, dict[bytes, Application]])
    card.memory.card_level, card.memory.applications = memory
    card.reset()
    assert read_record(card, DOOR) == c.RECORD
    assert rekey(card, c.KEYS.rotated()) == c.RECORD
    assert card.memory.card_level.keys[0].version == c.KEYS.newest + 1


def test_a_signed_update(samples):
    assert open_update((samples / "update").read_bytes(), DOOR) == c.UPDATE


def test_a_doors_store(samples):
    store = Store(samples / "store.db", DOOR.store)
    assert store.head() == Head().after(c.UPDATE)
    assert store.standing(c.ON_CARD.id) == Standing(c.ON_CARD, c.DENIALS[0])
    assert store.badge_holder(c.BY_BADGE.badge).holder == c.BY_BADGE
    assert store.templates(c.BY_BADGE.id) == c.TEMPLATES
    assert (store.denials(), store.count()) == (list(c.DENIALS), 2)
    assert store.model_file(fingerprint(c.MODEL)) == c.MODEL


def test_a_doors_lockdown_and_lockouts(samples):
    assert recall(samples / "memory") == c.MEMORY


def test_a_sites_database_and_event_log(samples):
    assert_is_the_site(samples)


def test_a_backup(samples, tmp_path):
    contents, keys = open_backup(samples / "site.backup", lambda: c.PASSPHRASE)
    assert keys == c.KEYS
    (tmp_path / "site.db").write_bytes(contents.database)
    (tmp_path / "events.db").write_bytes(contents.events)
    assert_is_the_site(tmp_path)


def test_a_models_signature(samples):
    assert read_signed(samples / "model", lambda: c.KEYS) == c.MODEL


@pytest.mark.parametrize(
    ("name", "read"),
    [
        ("site.db", lambda path: Site(path.parent)),
        ("events.db", lambda path: EventLog(path).after(None, 1)),
        ("store.db", lambda path: Store(path, DOOR.store).head()),
    ],
)
def test_a_database_from_a_newer_version_is_named_and_left_alone(samples, name, read):
    with closing(sqlite3.connect(samples / name)) as db:
        db.execute("PRAGMA user_version = 99")
    before = (samples / name).read_bytes()
    with pytest.raises(DigitgateError, match="newer digitgate"):
        read(samples / name)
    assert (samples / name).read_bytes() == before
