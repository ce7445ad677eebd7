"""Random sequences of events, against a ledger of causes that is kept apart from the machine."""

import random
from collections import Counter
from datetime import time

import pytest

from digitgate.access import events, machine
from digitgate.access.reports import Refusal
from digitgate.access.roster import Mode
from digitgate.access.schedule import Rules, Span
from digitgate.access.signals import Input
from tests.access.door import FIRST, SECOND, PaperDoor, claim_of, standing

UNLOCK, LONG_UNLOCK, ENTRY = 5, 15, 30
RULES = Rules(unlocked={"front": (Span(frozenset({0}), time(12, 3), time(12, 4)),)})
ALLOWED = [
    standing(FIRST),
    standing(SECOND, long_unlock=True),
    standing("3" * 16, Mode.CARD_ONLY),
    standing("4" * 16, Mode.FINGERS),
]
PEOPLE = [*ALLOWED, standing(FIRST, denial={"issue": 1}), standing("5" * 16, Mode.CARD_ONLY, groups=())]


class Ledger:
    def __init__(self, door):
        self.door, self.used = door, Counter()
        self.until = {"holder": 0, "exit": 0, "admin": 0}
        self.inputs, self.lockdown = set(), False
        self.card = self.scanned = self.began = None  # all of the latest touch

    def note(self, event, touches_before):
        door, latest = self.door, self.door.state.touches
        if latest != touches_before:
            self.card, self.scanned, self.began, self.by_card = None, False, door.ticks, event == events.Touched()
        live = self.began is not None and door.ticks < self.began + ENTRY and not self.lockdown
        match event:
            case events.CardRead(touch, _, person) if touch == latest and live and self.by_card and not self.card:
                self.card = person
                if person in ALLOWED and person.holder.mode is Mode.CARD_ONLY:
                    self.allow("holder", UNLOCK)
            case events.Scanned(touch) if touch == latest:
                self.scanned = events.Scan(touch) in door.actions
            case events.Matched(touch, person) if touch == latest and live and self.scanned and person in ALLOWED:
                if self.card == person or (not self.by_card and person.holder.mode is Mode.FINGERS):
                    self.allow("holder", LONG_UNLOCK if person.holder.long_unlock else UNLOCK)
            case events.InputChanged(source, active):
                if active and source is Input.EXIT_BUTTON and source not in self.inputs:
                    self.allow("exit", UNLOCK)
                    assert not door.is_locked, "the exit must always work"
                (self.inputs.add if active else self.inputs.discard)(source)
            case events.UnlockOrdered(seconds, _) if not (self.lockdown and seconds):
                self.until["admin"] = 0
                self.allow("admin", seconds)
            case events.LockdownOrdered(on, _, _):
                self.lockdown = on
                if on:
                    self.until |= {"holder": 0, "admin": 0}

    def allow(self, cause, seconds):
        self.until[cause] = max(self.until[cause], self.door.ticks + seconds)
        self.used[cause] += not self.door.is_locked

    def check(self):
        door = self.door
        scheduled = time(12, 3) <= door.wall.time() < time(12, 4) and not self.lockdown
        held = Input.FIRE in self.inputs or scheduled
        allowed = max(door.ticks + machine.LEASE * held, *self.until.values())
        assert door.released_until <= allowed + 1e-9
        assert not (held and door.is_locked)
        self.used["held"] += held


def any_event(choose, door):
    touch = door.state.touches - (choose.random() < 0.25)
    person = choose.choice(PEOPLE)
    entry = door.state.entry
    own = next((p for p in PEOPLE if entry and entry.claim == claim_of(p)), person)
    source = choose.choice(list(Input))
    weights = {
        events.Touched(): 4,
        events.CardRead(touch, claim_of(person), person): 8,
        events.Scanned(touch): 10,
        events.Matched(touch, own): 8,
        events.Matched(touch, person): 3,
        events.ScanUnusable(touch, "no-hand"): 1,
        events.Refused(touch, Refusal.NO_MATCH): 1,
        events.CardTorn(touch): 0.5,
        events.InputChanged(source, choose.random() < (0.1 if source is Input.FIRE else 0.5)): 6,
        events.UnlockOrdered(choose.choice([0, 2, 20]), "root"): 0.5,
        events.LockdownOrdered(choose.random() < 0.2, "root"): 1,
        events.ClearOrdered(None, "root"): 0.5,
        events.Lent(choose.random() < 0.2): 0.5,
        events.FaultChanged("scanner", choose.choice([None, "jammed"])): 0.5,
    }
    return choose.choices(list(weights), list(weights.values()))[0]


@pytest.mark.parametrize("seed", range(4))
def test_strike_is_released_only_for_a_cause_and_only_for_as_long_as_it_allows(seed):
    choose, used = random.Random(seed), Counter()
    for _ in range(25):
        door = PaperDoor(rules=RULES, unlock=UNLOCK, long_unlock=LONG_UNLOCK, entry=ENTRY)
        ledger = Ledger(door)
        for _ in range(300):
            door.advance(choose.choices([0, 0.3, 1.1, 4, 31], [8, 4, 8, 1, 0.2])[0])
            ledger.check()
            event, touches = any_event(choose, door), door.state.touches
            door.handle(event)
            ledger.note(event, touches)
            ledger.check()
        used += ledger.used
    assert min(used[cause] for cause in ("holder", "exit", "admin", "held")) > 10, "the sequences reach every cause"
