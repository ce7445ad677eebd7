import pytest

from digitgate.access.roster import Denial, Mode
from digitgate.runtime.protocol import Apply, Deny, Reload
from digitgate_sim.door import DECISIONS
from tests.system.hands import assert_gets_in, decision, hand
from tests.system.rig import PRESENCE

MODES = ["card", "badge", "fingers"]


def show_hand(door, person):
    door.glass.lay(hand(person, 2))
    door.press(PRESENCE)
    return door.wait_for(DECISIONS)


@pytest.fixture
def members(practice):
    return [practice.enrol([hand(person, 0)], Mode.FINGERS) for person in (2, 3, 4)]


def test_hand_finds_its_owner_and_follows_changes_to_the_roster(practice, members, start_door):
    practice.enrol([hand(6, 0)], Mode.BADGE)
    door = start_door(modes=MODES)
    assert show_hand(door, 3).holder == members[1].holder.id
    assert [decision(show_hand(door, person)) for person in (5, 6)] == [("denied", "no-match")] * 2

    newcomer, twin = practice.enrol([hand(5, 0)], Mode.FINGERS), practice.enrol([hand(3, 1)], Mode.FINGERS)
    changes = tuple(practice.enrolments[member.holder.id] for member in (newcomer, twin))
    door.tell(Apply(practice.update(base=1, enrolments=changes)))
    assert decision(show_hand(door, 5)) == ("granted", "fingers")
    assert decision(show_hand(door, 3)) == ("denied", "ambiguous")

    door.tell(Deny((Denial(twin.holder.id, erased=True), Denial(newcomer.holder.id, term=1))))
    assert decision(show_hand(door, 3)) == ("granted", "fingers")
    assert decision(show_hand(door, 5)) == ("denied", "suspended")

    del practice.enrolments[members[0].holder.id]
    door.tell(Apply(practice.update()))
    assert decision(show_hand(door, 2)) == ("denied", "no-match")


def test_strangers_lock_out_hands_alone_but_not_cards(members, holder, start_door):
    door = start_door()
    door.configure({"modes": MODES})
    door.tell(Reload())
    assert [show_hand(door, 9).reason for _ in range(6)] == ["no-match"] * 5 + ["locked-out"]
    assert_gets_in(door, holder)
