"""Holders and strangers at a real `digitgated`, through real libsane and real pcscd."""

from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from digitgate.access.reports import Outcome
from digitgate.access.roster import Mode
from digitgate.runtime.protocol import Apply, Clear
from digitgate.vault import SiteKeys
from digitgate_admin.issuing import issue
from digitgate_lab.practice import megabytes, processes
from digitgate_sim.card import VirtualBadge, VirtualCard, cloned_serial, copied, forged, issued
from digitgate_sim.door import DECISIONS, VirtualDoor
from digitgate_sim.site import PracticeSite
from digitgate_sim.workbench import Workbench
from tests.system.hands import assert_gets_in, decision, hand
from tests.system.rig import BUZZER, RealDoor

RANDOM_SERIAL = bytes.fromhex("08123456")


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    practice = PracticeSite()
    people = SimpleNamespace(
        keys=practice.keys,
        holder=practice.enrol([hand(1, 0), hand(1, 1)]),
        other=practice.enrol([hand(2, 0)]),
        badge=practice.enrol([hand(3, 0)], Mode.BADGE),
        card_only=practice.enrol([], Mode.CARD_ONLY),
        no_template=practice.enrol([]),
        random_badge=practice.enrol([hand(1, 0)], Mode.BADGE, badge=RANDOM_SERIAL),
        unlisted=PracticeSite(keys=practice.keys).enrol([hand(1, 0)]),
    )
    people.refused = forged(practice.keys, people.holder.record)
    practice.enrol([hand(1, 0)], Mode.BADGE, badge=people.refused.serial)
    with RealDoor(tmp_path_factory.mktemp("door"), keys=practice.keys) as people.door:
        people.door.tell(Apply(practice.update()))
        yield people
    assert "Traceback" not in people.door.output.read_text()


@pytest.fixture
def door(site):
    site.door.tell(Clear())
    site.door.until(lambda: site.door.is_locked)
    return site.door


def test_each_mode_opens_for_its_holder(site, door):
    assert_gets_in(door, site.holder)
    assert_gets_in(door, site.badge, person=3)
    assert_gets_in(door, site.card_only, person=9)


def test_daemon_and_its_real_drivers_fit_in_200_mb(site, door):
    assert_gets_in(door, site.holder)
    assert len(processes(door)) == 3
    assert megabytes(door) < 200


def test_no_scan_or_template_reaches_a_file_or_the_log(site, door):
    assert_gets_in(door, site.badge, person=3)
    assert_gets_in(door, site.holder)
    folders = [Path(f"/proc/{process.pid}/fd") for process in processes(door)]
    written = {
        path for path in (*door.folder.rglob("*"), *(fd for f in folders for fd in f.iterdir())) if on_disk(path)
    }
    assert {door.output, door.state / "store.db"} <= written
    assert sum(path.stat().st_size for path in written if "events.db" not in path.resolve().name) < hand(1, 2).size / 4
    assert not any(site.holder.record.templates[0][-32:] in path.read_bytes() for path in written)


def on_disk(path):
    return path.is_file() and path.resolve().exists()


def test_result_is_the_same_at_whatever_resolution_the_scanner_chooses(holder, start_door):
    door = start_door(real=True)
    for only in (100, 400):
        door.glass.resolutions = (only,)
        door.restart()
        assert_gets_in(door, holder)
        assert door.glass.job["XResolution"] == str(only)
        assert decision(door.enter(holder.card, hand(2, 2))) == ("denied", "no-match")


def test_card_with_a_random_id_opens(site, door):
    card = VirtualCard(random_id=True)
    issue(card, site.keys, site.holder.record)
    assert_gets_in(door, replace(site.holder, card=card))


def pulled(card):
    card.tear_after(8)
    return card


PAPER = np.full((900, 880), 235, np.uint8)
ATTEMPTS = {
    "stranger with the card": (lambda s: (s.holder.card, hand(2, 2)), "denied", "no-match"),
    "stranger with the badge": (lambda s: (s.badge.card, hand(1, 2)), "denied", "no-match"),
    "sheet of paper": (lambda s: (s.holder.card, PAPER), "retry", None),
    "three fingers": (lambda s: (s.holder.card, hand(1, 2, fingers=3)), "retry", "fingers-missing"),
    "blank card": (lambda s: (VirtualCard(),), "denied", "unknown-card"),
    "another site's card": (lambda s: (issued(SiteKeys.create(), s.holder.record),), "denied", "unknown-card"),
    "cloned serial": (lambda s: (cloned_serial(s.card_only.card),), "denied", "unknown-card"),
    "random serial": (lambda s: (VirtualBadge(RANDOM_SERIAL),), "denied", "unknown-card"),
    "forged card that is also a badge": (lambda s: (s.refused,), "denied", "bad-card"),
    "copied record": (lambda s: (copied(s.keys, s.holder.card),), "denied", "bad-card"),
    "not on the roster": (lambda s: (s.unlisted.card,), "denied", "not-on-roster"),
    "no template": (lambda s: (s.no_template.card,), "denied", "no-template"),
    "card pulled mid-read": (lambda s: (pulled(issued(s.keys, s.holder.record)),), "retry", "card-pulled"),
}


@pytest.mark.parametrize("name", ATTEMPTS)
def test_bad_attempt_gets_a_reason_and_a_locked_door_and_the_next_holder_gets_in(site, door, name):
    attempt, outcome, reason = ATTEMPTS[name]
    pulses = door.pulses
    door.glass.lay(hand(1, 2))
    event = door.enter(*attempt(site))
    assert decision(event) == (outcome, reason or event.reason)
    assert door.pulses == pulses
    assert_gets_in(door, site.holder)


def test_second_card_mid_scan_does_not_inherit_the_scan(practice, holder, start_door):
    second = practice.enrol([hand(2, 0)])
    door = start_door()
    door.glass.carriage = 3
    door.glass.lay(hand(2, 2), hand(1, 2))  # either scan would open, if it were paired with the wrong touch
    door.pad.present(holder.card)
    door.until(lambda: door.glass.scans_started > 1 and len(door.history(BUZZER)) > 1, "the first card's beep")
    door.pad.present(second.card)
    event = door.wait_for(DECISIONS)
    assert (*decision(event), event.holder) == ("denied", "no-match", second.holder.id)
    assert door.pulses == 0


def test_bad_scan_is_repeated_without_a_second_touch(holder, start_door):
    door = start_door(timing={"scans_per_touch": 3, "again": 0.1})
    assert decision(door.enter(holder.card, PAPER * 0, hand(1, 2))) == ("retry", "no-hand")
    assert door.wait_for(Outcome.GRANTED).holder == holder.holder.id


def test_badge_is_refused_unless_the_config_allows_it(practice, start_door):
    badge = practice.enrol([hand(1, 0)], Mode.BADGE)
    assert decision(start_door(modes=None).enter(badge.card, hand(1, 2))) == ("denied", "unknown-card")


class MockPinDoor(RealDoor):
    """Real SANE and pcscd, with gpiozero's mock pins."""

    history, _command = VirtualDoor.history, VirtualDoor._command

    def _workbench(self):
        return Workbench(str(self._short / "clock"), str(self._short), None, None)


def test_relay_leds_and_buzzer_move_on_gpiozeros_mock_pins(holder, start_door):
    door = start_door(real=True, kind=MockPinDoor)
    assert decision(door.enter(holder.card, hand(2, 2))) == ("denied", "no-match")
    assert (door.pulses, bool(door.history(door.settings["pins"]["red"]))) == (0, True)
    assert_gets_in(door, holder)
    assert all(door.history(door.settings["pins"][output]) for output in ("green", "amber", "buzzer"))
