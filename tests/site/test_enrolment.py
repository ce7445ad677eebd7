import json
from datetime import UTC, datetime, timedelta

import pytest

from digitgate.audit import Query
from digitgate.card.reading import read_record
from digitgate_sim.card import VirtualBadge, VirtualCard
from digitgate_sim.hands import empty_glass
from tests.site.machines import sitting
from tests.system.hands import hand
from tests.technician.terminal import Terminal
from tests.testbed.pcsc import PcscReader
from tests.testbed.sane import SaneScanner


def test_enrolment_records_consent_coaches_and_ends_with_a_test_entry(run, site, door, sit, touch, report):
    run("people add Ada")
    card = VirtualCard("2K")
    assert "--consent" in sit("people enrol Ada", card, status=1).stderr
    door.glass.lay(empty_glass(), *(hand(1, place) for place in range(4)))
    result = sit("people enrol Ada --consent", card)
    assert "No hand was seen" in result.stderr
    assert "Test entry passed.\nThe rules admit them now at: front." in result.stdout
    assert door.pulses == 0
    assert (touch(card, 1), touch(card, 2)) == ("card", "no-match")
    ada = report("people show Ada")
    assert (ada["state"], ada["templates_kept"], ada["consent_recorded_by"]) == ("active", "on the card", site.user)
    assert list(site.people.stored(site.unlock())) == []
    trail = [(event.reason, event.user) for event in site.log.find(Query(holders=(ada["id"],)))]
    assert trail == [(reason, site.user) for reason in ("person-added", "consent-recorded", "person-enrolled")]


def test_a_desk_with_no_daemon_enrols_through_its_own_scanner_and_reader(run, site, attach):
    glass, pad, card = attach(SaneScanner()), attach(PcscReader()), VirtualCard()
    glass.lay(*(hand(1, place) for place in range(3)))
    pad.present(card)
    holder = run("people add Ada").stdout.strip()
    assert "Test entry passed" in run("people enrol Ada --consent --scans 2 --reader '00 00'").stdout
    pad.remove()
    card.reset()
    assert read_record(card, site.unlock().for_door("front")).holder == holder


def test_an_odd_scan_is_dropped_and_scans_that_disagree_are_refused(run, sit, touch, report):
    run("people add Ada")
    card = VirtualCard()
    assert "no 3 of 5 scans agree" in sit("people enrol Ada --consent", card, 1, 2, 1, 2, 3, status=1).stderr
    assert (report("people show Ada")["state"], touch(card)) == ("not-enrolled", "unknown-card")
    sit("people enrol Ada --consent --scans 2 --no-test", card, 2, 1, 1)
    assert (touch(card, 1), touch(card, 2)) == ("card", "no-match")


def test_a_test_entry_by_another_hand_fails(run, sit):
    run("people add Ada")
    assert "test entry FAILED" in sit("card issue Ada --consent --scans 2", VirtualCard(), 1, 1, 2, status=1).stderr


def test_an_unsuitable_card_is_named_before_anyone_is_scanned(run, door, sit):
    run("people add Ada")
    full = VirtualCard("2K")
    full.add_application(b"abc", 2000)
    scans = door.glass.scans
    for card, words in ((VirtualBadge(), "not a DESFire"), (VirtualCard(chip="EV1"), "EV1"), (full, "too small")):
        assert words in sit("people enrol Ada --consent", card, 1, status=1).stderr
    assert door.glass.scans == scans


def test_a_template_that_does_not_fit_is_stored_and_reissued_without_a_scan(run, site, door, sit, touch):
    run("people add Ada")
    crowded, new = VirtualCard("2K"), VirtualCard()
    crowded.add_application(b"abc", 1400)
    assert "kept in the site's store" in sit("people enrol Ada --consent --scans 2", crowded, 1, 1, 1).stderr
    assert touch(crowded) == "card"
    [(_, (template,))] = site.people.stored(site.unlock())
    assert template[5:40] not in site.db.path.read_bytes()
    scans = door.glass.scans
    sit("card reissue Ada --no-test", new)
    assert door.glass.scans == scans
    assert (touch(crowded), touch(new)) == ("old-issue", "card")
    assert list(site.people.stored(site.unlock())) == []


def test_a_badge_is_read_from_the_reader_and_a_stored_hand_draws_a_warning(run, sit, enrol, touch):
    badge = enrol("Ada", 1, "--mode badge", VirtualBadge())
    assert touch(badge) == "badge"
    run("people add Bo")
    assert "belongs to Ada" in sit("people enrol Bo --consent --mode badge", badge, 2, status=1).stderr
    assert "no badge" in sit("people enrol Bo --consent --mode badge", VirtualCard(random_id=True), status=1).stderr
    quick = "--consent --scans 2 --no-test --yes"
    assert "in the store already" not in sit(f"people enrol Bo {quick}", VirtualCard(), 2, 2).stderr
    assert "in the store already, as Ada" in sit(f"people enrol Bo {quick} --mode fingers", None, 1, 1).stderr
    sit(f"people enrol Bo {quick} --mode badge --overwrite", badge, 2, 2)
    assert (touch(badge, 1), touch(badge, 2)) == ("no-match", "badge")


def test_the_other_hand_is_added_where_there_is_room(sit, enrol, touch):
    card, add = enrol("Ada"), "people add-hand Ada --scans 2 --no-test"
    assert "did not match" in sit(add, card, 3, status=1).stderr
    assert "enrolled already" in sit(add, card, 1, 1, 1, status=1).stderr
    sit(add, card, 1, 2, 2)
    assert [touch(card, person) for person in (1, 2, 3)] == ["card", "card", "no-match"]

    small = VirtualCard("2K")
    small.add_application(b"abc", 300)
    enrol("Bo", 3, card=small)
    assert "--in-store" in sit("people add-hand Bo", small, status=1).stderr
    sit("people add-hand Bo --scans 2 --no-test --in-store", small, 3, 4, 4)
    assert (touch(small, 3), touch(small, 4)) == ("card", "card")


def test_a_card_moves_to_a_newer_model_only_with_its_holder(run, site, sit, enrol, touch, report, tmp_path):
    card, old, upgrade = enrol("Ada"), site.models.load(), "card upgrade --scans 2 --no-test"
    old.with_manifest(name="new", geometry={**old.manifest.geometry, "variant": 2}).save(file := tmp_path / "model")
    for line in (f"sign {file}", f"install {file} --accept-unproven new", "activate new"):
        run(f"model {line}")
    assert "Ada" in run("model retire crease", 1).stderr
    assert "did not match" in sit(upgrade, card, 2, status=1).stderr
    sit(upgrade, card, 1, 1, 1)
    run("model retire crease")
    assert (touch(card, 1), touch(card, 2)) == ("card", "no-match")
    assert [(model["name"], model["people"]) for model in report("model list")] == [("new", 1)]


def test_a_waiver_expires(run, door, enrol, touch):
    card = enrol("Ada")
    assert "90 days" in run("people waive Ada --until +91", 1).stderr
    run("people waive Ada --until +2")
    assert door.enter(card, empty_glass()).outcome == "granted"
    door.jump_to(datetime.now(UTC) + timedelta(4))
    assert touch(card, 2) == "no-match"


def test_a_visitors_card_expires_and_goes_to_the_next(run, site, door, sit, touch, report, monkeypatch):
    card = VirtualCard()
    assert "not a DESFire" in sit("people visitor Cy", VirtualBadge(), status=1).stderr
    assert report("people list") == []
    sit("people visitor Cy", card)
    assert touch(card) == "card-only"
    assert "belongs to Cy" in sit("people visitor Di", card, status=1).stderr
    later = site.today() + timedelta(2)
    door.jump_to(datetime.now(UTC) + timedelta(2))
    monkeypatch.setattr(type(site), "today", lambda _: later)
    assert touch(card) == "expired"
    sit("people visitor Di --until +1", card)
    assert touch(card) == "card-only"
    assert [(each["name"], each["state"]) for each in report("people list")] == [("Cy", "revoked"), ("Di", "active")]


def test_a_card_is_shown_verified_and_wiped(sit, enrol, touch, report):
    def shown(card):
        return json.loads(sit("card show --json", card).stdout)

    card = VirtualCard()
    card.add_application(b"abc", 100)
    assert shown(card)["state"] == "not-issued"
    enrol("Ada", card=card)
    assert [shown(card)[key] for key in ("name", "state", "other_applications")] == ["Ada", "active", True]
    assert json.loads(sit("card verify --json", card, 1).stdout)["opens"] == ["front"]
    assert "did not match" in sit("card verify", card, 2, status=1).stderr
    assert "--yes" in sit("card wipe", card, status=1).stderr
    assert touch(card) == "card"
    sit("card wipe --yes", card)
    assert (shown(card)["state"], report("people show Ada")["state"]) == ("empty", "revoked")
    assert "left as it is" in sit("card wipe --yes", VirtualCard(), status=1).stderr


@pytest.mark.parametrize("mishap", [Terminal.ctrl_c, Terminal.hang_up])
def test_an_enrolment_that_is_cut_short_changes_nothing(site, door, enrol, touch, mishap):
    card = enrol("Ada")
    before = site.people.all(), site.serial
    door.pad.present(card)
    door.wait_for("granted")
    door.until(lambda: door.is_locked)
    with Terminal("card", "reissue", "Ada") as terminal:
        terminal.answer("Press Enter", "")
        terminal.expect("Press Enter")
        mishap(terminal)
        assert terminal.finish() != 0
    door.until(lambda: not door.status().lent)
    assert (site.people.all(), site.serial) == before
    assert touch(card) == "card"


def test_an_enrolment_that_is_cut_short_at_its_test_entry_says_that_it_stands(run, door, touch):
    run("people add Ada")
    card = VirtualCard()
    with sitting(door, card, [1, 1]), Terminal("people", "enrol", "Ada", "--scans", "2") as terminal:
        terminal.answer("Do they agree?", "y")
        for _ in range(2):
            terminal.answer("Press Enter", "")
        terminal.expect("Press Enter")
        terminal.ctrl_c()
        terminal.expect("The change is saved")
        assert terminal.finish() == 1
    assert touch(card) == "card"
