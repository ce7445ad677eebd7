from functools import cache

from digitgate_sim.hands import draw_hand

hand = cache(draw_hand)


def decision(event):
    return event.outcome, event.reason


def assert_gets_in(door, member, person=1):
    door.until(lambda: door.is_locked)
    pulses = door.pulses
    assert decision(door.enter(member.card, hand(person, 2))) == ("granted", member.holder.mode)
    assert door.pulses == pulses + 1
    door.until(lambda: door.is_locked, "the door to relock")
