import os
import random
import sqlite3
from contextlib import closing, suppress

import pytest

from digitgate.access.roster import Denial, Holder, Mode
from digitgate.access.schedule import Rules
from digitgate.store import Store, StoreDamaged, StoreError
from digitgate.update import Activation, Enrolment, Update, UpdateRefused, fingerprint

KEY = bytes(32)
A, B = "a" * 16, "b" * 16
SERIAL, TEMPLATE = b"\x04SERIAL", b"a template " * 90
BADGE = Enrolment(Holder(A, Mode.BADGE, badge=SERIAL), (TEMPLATE,))
HAND = Enrolment(Holder(B, Mode.FINGERS), (b"left", b"right"))


@pytest.fixture
def path(tmp_path):
    return tmp_path / "store.db"


@pytest.fixture
def store(path):
    store = Store(path, KEY)
    store.apply(Update(5, enrolments=(BADGE, HAND), rules=Rules("Europe/Paris")))
    return store


def deny(store, *denials):
    store.bar(denials)
    store.save_denials()


def test_a_damaged_row_keeps_no_denial_from_being_saved(store, path):
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("UPDATE holders SET line = x'00' WHERE id = ?", [A])
    deny(store, Denial(A, issue=1), Denial(B, issue=1))
    again = Store(path, KEY)
    assert (again.standing(A), again.standing(B).revoked) == (None, True)


def test_door_with_no_roster_knows_nobody(path):
    assert Store(path, KEY).standing(A) is None
    assert not path.exists()


def test_roster_is_there_after_a_restart(store, path):
    again = Store(path, KEY)
    assert again.badge_holder(SERIAL).holder == BADGE.holder
    assert again.templates(A) == (TEMPLATE,)
    assert list(again.searched(batch=1)) == [(B, HAND.templates)]
    assert (again.head().serial, again.head().rules.time_zone, again.count()) == (5, "Europe/Paris", 2)


def test_file_is_private_and_shows_no_template_or_badge(store, path):
    assert path.stat().st_mode & 0o077 == 0
    assert not any(secret in path.read_bytes() for secret in (b"a template", b"SERIAL", b"Paris"))


def test_small_update_keeps_the_rest_and_a_whole_roster_does_not(store):
    store.apply(Update(7, 4, (Enrolment(Holder(A, Mode.CARD, issue=2)),)))
    assert (store.standing(A).holder.issue, store.templates(A), store.badge_holder(SERIAL)) == (2, (), None)
    assert store.standing(B)
    assert store.head().rules.time_zone == "Europe/Paris"
    store.apply(Update(8, enrolments=(BADGE,)))
    assert store.standing(B) is None


@pytest.mark.parametrize("update", [Update(4), Update(4, 3), Update(5, 4), Update(9, 6)])
def test_replay_or_gap_is_refused_even_after_a_restart(store, path, update):
    with pytest.raises(UpdateRefused, match="version"):
        Store(path, KEY).apply(update)
    assert store.count() == 2


@pytest.mark.parametrize("base", [0, 5])
def test_no_later_roster_undoes_a_denial(store, path, base):
    deny(store, Denial(A, issue=1), Denial(B, erased=True))
    again = Store(path, KEY)
    again.apply(Update(6, base, (BADGE, HAND)))
    assert again.standing(A).revoked
    assert (again.standing(B), again.templates(B), list(again.searched()), again.count()) == (None, (), [], 1)


def test_denial_that_comes_before_the_roster_holds(path):
    deny(Store(path, KEY), Denial(A, term=1))
    store = Store(path, KEY)
    store.apply(Update(1, enrolments=(BADGE,)))
    assert store.standing(A).suspended


def test_denial_is_in_force_before_it_is_saved(store):
    store.bar([Denial(A, issue=1)])
    assert store.standing(A).revoked
    assert store.denials() == [Denial(A, issue=1)]


def test_erasure_leaves_not_even_the_encrypted_template(store, path):
    with closing(sqlite3.connect(path)) as db:
        (sealed,) = db.execute("SELECT templates FROM holders WHERE id = ?", [A]).fetchone()
    assert sealed[100:132] in path.read_bytes()
    deny(store, Denial(A, erased=True))
    assert not any(sealed[100:132] in file.read_bytes() for file in path.parent.iterdir())


def test_badge_passes_to_the_next_visitor_but_is_never_shared(store):
    store.apply(Update(6, 5, (Enrolment(Holder(B, Mode.BADGE, badge=SERIAL)),)))
    assert store.badge_holder(SERIAL) is None
    deny(store, Denial(A, issue=1))
    assert store.badge_holder(SERIAL).holder.id == B


def test_template_moved_to_another_holder_does_not_open(store, path):
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("UPDATE holders SET templates = (SELECT templates FROM holders WHERE id = ?)", [B])
    with pytest.raises(StoreDamaged):
        store.templates(A)


def test_damage_anywhere_is_an_error_or_harmless_and_never_revives_a_card(store, path):
    deny(store, Denial(A, issue=1))
    whole, choose, noticed = path.read_bytes(), random.Random(0), 0
    for place in choose.sample([place for place, byte in enumerate(whole) if byte], 400):
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 1 << choose.randrange(8)]) + whole[place + 1 :])
        noticed += 1
        with suppress(StoreError):
            for found in (store.standing(A), store.badge_holder(SERIAL)):
                assert found is None or found.revoked
            assert store.templates(A) in ((), (TEMPLATE,))
            assert store.head().serial in (0, 5)
            store.count(), store.denials(), list(store.searched())
            noticed -= 1
    assert noticed > 100


def test_whole_roster_mends_a_ruined_file_but_an_old_one_is_still_refused(store, path):
    path.write_bytes(os.urandom(5000))
    with pytest.raises(StoreDamaged, match="push the whole roster"):
        store.apply(Update(6, 5))
    with pytest.raises(UpdateRefused):
        store.apply(Update(4))
    store.apply(Update(5, enrolments=(BADGE,)))
    assert store.standing(A)


def test_model_files_stay_while_an_activation_names_them(store):
    old, new = fingerprint(b"old"), fingerprint(b"new")
    store.apply(Update(6, 5, activation=Activation(old), models=(b"old",)))
    store.apply(Update(7, activation=Activation(new, (old,)), models=(b"new",)))
    assert (store.model_file(old), store.model_file(new)) == (b"old", b"new")
    store.apply(Update(8, 7, activation=Activation(new)))
    assert store.model_file(old) is None


def test_store_from_a_newer_version_is_not_overwritten(store, path):
    with closing(sqlite3.connect(path)) as db:
        db.execute("PRAGMA user_version = 2")
    with pytest.raises(StoreError, match="newer digitgate"):
        store.apply(Update(6))
