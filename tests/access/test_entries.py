from datetime import date

import pytest

from digitgate.access import events
from digitgate.access.reports import Refusal
from digitgate.access.roster import Mode
from digitgate.access.signals import Input, Signal
from tests.access.door import FIRST, SECOND, PaperDoor, claim_of, standing


def test_card_and_matching_fingers_unlock_for_the_set_time():
    door = PaperDoor(unlock=5)
    assert door.enter(standing()) == ("granted", "card")
    door.advance(4.9)
    assert not door.is_locked
    door.advance(0.2)
    assert door.is_locked
    shown = [action.signal for action in door.asked(events.Show)]
    assert shown == [Signal.READY, Signal.PLACE, Signal.SCANNING, Signal.GRANTED, Signal.READY]


def test_holder_who_needs_longer_gets_it():
    door = PaperDoor(unlock=5, long_unlock=15)
    door.enter(standing(long_unlock=True))
    door.advance(14.9)
    assert not door.is_locked


def test_wrong_fingers_leave_it_locked():
    door = PaperDoor()
    assert door.enter(standing(), matches=False) == ("denied", "no-match")
    assert not door.asked(events.UnlockFor)


def test_scan_runs_while_the_card_is_read_and_is_judged_only_after():
    door = PaperDoor()
    door.handle(events.Touched())
    door.scan(1)
    assert door.asked(events.Scan) == [events.Scan(1)]
    assert not door.asked(events.Judge)
    door.handle(events.CardRead(1, claim_of(standing()), standing()))
    assert door.asked(events.Judge) == [events.Judge(1, claim_of(standing()))]


def test_second_card_voids_the_first_ones_scan():
    door = PaperDoor()
    first = door.touch(standing(FIRST))
    door.scan(first)
    door.touch(standing(SECOND))
    door.handle(events.Matched(first, standing(FIRST)))
    assert door.is_locked


def test_match_that_comes_after_the_time_limit_is_dropped():
    door = PaperDoor(entry=10)
    touch = door.touch(standing())
    door.scan(touch)
    door.ticks += 10  # with no tick in between, as after a freeze
    door.handle(events.Matched(touch, standing()))
    assert door.is_locked
    assert door.reports == [("denied", "timed-out")]


@pytest.mark.parametrize(
    ("later", "reason"),
    [(None, "not-on-roster"), (standing(denial={"issue": 1}), "revoked"), (standing(SECOND), "not-on-roster")],
)
def test_policy_is_checked_again_at_the_moment_of_granting(later, reason):
    door = PaperDoor()
    touch = door.touch(standing())
    door.scan(touch)
    door.handle(events.Matched(touch, later))
    assert door.reports == [("denied", reason)]


def test_bad_scan_is_repeated_without_a_touch_but_not_for_ever_and_is_no_failure():
    door = PaperDoor(scans_per_touch=3, settle=1.5, again=1.5)
    touch = door.touch(standing())
    for _ in range(6):
        door.scan(touch)
        door.handle(events.ScanUnusable(touch, "no-hand"))
    assert door.reports == [("retry", "no-hand")] * 3
    assert not door.memory.failures


def test_pulled_card_is_a_retry():
    door = PaperDoor()
    door.handle(events.Touched())
    door.handle(events.CardTorn(1))
    assert door.reports == [("retry", "card-pulled")]
    assert door.enter(standing()) == ("granted", "card")


def test_card_only_holder_is_not_scanned():
    door = PaperDoor()
    assert door.enter(standing(mode=Mode.CARD_ONLY)) == ("granted", "card-only")
    assert not door.asked(events.Scan)


@pytest.mark.parametrize(
    ("mode", "until", "changes", "waived"),
    [
        (Mode.CARD, date(2027, 1, 4), {}, True),
        (Mode.CARD, date(2027, 1, 3), {}, False),
        (Mode.CARD, date(2027, 1, 4), {"wall": None}, False),
        (Mode.CARD, date(2027, 1, 4), {"modes": [Mode.CARD]}, False),
        (Mode.BADGE, date(2027, 1, 4), {}, False),
    ],
)
def test_waiver_holds_only_for_a_genuine_card_in_its_time_at_a_door_that_takes_cards_alone(
    mode, until, changes, waived
):
    door = PaperDoor(**changes)
    decision = door.enter(standing(mode=mode, waiver_until=until), matches=False)
    assert decision == (("granted", "waiver") if waived else ("denied", "no-match"))


def test_delay_starts_at_five_failures_and_doubles_to_a_cap():
    door, delays = PaperDoor(), []
    for _ in range(12):
        assert door.enter(standing(), matches=False) == ("denied", "no-match")
        delays.append(round(door.state.delayed_until.get(FIRST, door.ticks) - door.ticks))
        door.advance(delays[-1])
    assert delays == [0, 0, 0, 0, 30, 60, 120, 240, 480, 900, 900, 900]


@pytest.fixture
def locked_out():
    door = PaperDoor()
    for _ in range(5):
        door.enter(standing(), matches=False)
    return door


def test_lockout_sounds_the_alarm_and_blocks_only_that_holder(locked_out):
    assert locked_out.alarm
    assert locked_out.enter(standing()) == ("denied", "locked-out")
    locked_out.set(Input.EXIT_BUTTON)
    assert not locked_out.is_locked
    assert locked_out.enter(standing(SECOND)) == ("granted", "card")


def test_lockout_survives_a_restart_until_it_is_served(locked_out):
    door = PaperDoor(locked_out.memory)
    assert door.enter(standing()) == ("denied", "locked-out")
    door.advance(30)
    assert PaperDoor(door.memory).enter(standing()) == ("granted", "card")


def test_admin_clears_one_lockout(locked_out):
    locked_out.handle(events.ClearOrdered(SECOND, "root"))
    assert locked_out.enter(standing()) == ("denied", "locked-out")
    locked_out.handle(events.ClearOrdered(FIRST, "root"))
    assert locked_out.enter(standing()) == ("granted", "card")


def test_success_starts_the_count_again():
    door = PaperDoor()
    for matches in [False] * 4 + [True] + [False] * 4:
        door.enter(standing(), matches)
    assert door.enter(standing()) == ("granted", "card")


def by_fingers(door, found):
    door.set(Input.PRESENCE)
    touch = door.state.touches
    door.scan(touch)
    door.handle(events.Matched(touch, found) if found else events.Refused(touch, Refusal.NO_MATCH))
    door.set(Input.PRESENCE, False)
    return door.reports[-1] if door.reports else None


def test_hand_alone_opens_only_for_a_fingers_holder_at_a_door_that_allows_it():
    assert by_fingers(PaperDoor(), standing(mode=Mode.FINGERS)) == ("granted", "fingers")
    assert by_fingers(PaperDoor(), standing(mode=Mode.BADGE)) == ("denied", "wrong-mode")
    assert by_fingers(PaperDoor(modes=[Mode.CARD]), standing(mode=Mode.FINGERS)) is None


def test_lockout_of_hands_alone_never_blocks_card_holders():
    door = PaperDoor()
    for _ in range(5):
        by_fingers(door, None)
    assert by_fingers(door, standing(mode=Mode.FINGERS)) == ("denied", "locked-out")
    assert door.enter(standing()) == ("granted", "card")


def test_refused_card_does_not_fall_through_to_the_hand_on_the_glass():
    door = PaperDoor()
    door.set(Input.PRESENCE)
    door.touch(standing(denial={"issue": 1}))
    door.advance(10)
    assert not door.asked(events.Scan)


def test_panel_gets_the_number_after_a_match_and_the_strike_is_left_to_it():
    door = PaperDoor(panel=True)
    assert door.enter(standing(number=7), matches=False) == ("denied", "no-match")
    assert door.enter(standing()) == ("denied", "no-number")
    assert door.enter(standing(number=7)) == ("forwarded", "card")
    assert door.asked(events.TellPanel) == [events.TellPanel(7)]
    assert not door.asked(events.UnlockFor)


def test_lent_devices_admit_nobody_but_the_exit_works():
    door = PaperDoor()
    door.handle(events.Lent(True))
    door.touch(standing(mode=Mode.CARD_ONLY))
    assert door.is_locked
    door.set(Input.EXIT_BUTTON)
    assert not door.is_locked
