"""The card is pulled at every exchange, both before the command arrives and before its reply does."""

import copy
from contextlib import suppress
from dataclasses import replace as amend

import pytest
from msgspec.structs import replace

from digitgate.card.link import CardGone
from digitgate.card.reading import CardRefused, ForeignCard, read_record
from digitgate_admin.issuing import inspect, issue, rekey, wipe
from digitgate_sim.card import VirtualCard

OTHER = b"\1\2\3"


@pytest.fixture(params=["blank", "random-id", "shared"])
def card(request):
    card = VirtualCard("2K", random_id=request.param == "random-id")
    if request.param == "shared":
        card.add_application(OTHER, 600)  # leaves room for one hand, and none to waste
    return card


def pulled(original, operation):
    """Yield a copy of the card as each possible tear leaves it."""

    def twin():
        card = VirtualCard("2K", random_id=original.random_id, uid=original.uid)
        vars(card.memory).update(copy.deepcopy(vars(original.memory)))
        card.reset()
        return card

    operation(whole := twin())
    assert whole.exchanges > 20
    seen = []
    for step in range(whole.exchanges):
        for lose_reply in (False, True):
            card = twin()
            card.tear_after(step, lose_reply)
            with pytest.raises(CardGone):
                operation(card)
            card.reset()
            if vars(card.memory) not in seen:  # most exchanges only read
                seen.append(copy.deepcopy(vars(card.memory)))
                yield card
                assert card.memory.applications.get(OTHER) == original.memory.applications.get(OTHER)


def at_the_door(card, keys):
    with suppress(ForeignCard, CardRefused):
        return read_record(card, keys.for_door("front"))
    return None


def is_locked(card):
    """No key is left at its factory value, but for the master key of a card that others use."""
    levels = [*card.memory.applications.values()]
    if OTHER not in card.memory.applications:
        levels.append(card.memory.card_level)
    return all(any(key.value) for level in levels for key in level.keys)


def test_pulled_while_issuing_it_opens_nothing_else_and_can_be_issued_again(card, keys, record):
    for torn in pulled(card, lambda link: issue(link, keys, record)):
        found = at_the_door(torn, keys)
        assert found is None or (found == record and is_locked(torn))
        assert inspect(torn, keys).record == found
        assert issue(torn, keys.rotated(), record) == record
        assert is_locked(torn)


def test_pulled_while_reissuing_it_holds_one_whole_record_or_none(card, keys, record):
    issue(card, keys, record)
    keys, new = keys.rotated(), amend(record, holder="f" * 16, issue=1, templates=(bytes(1200),))
    for torn in pulled(card, lambda link: issue(link, keys, new)):
        assert at_the_door(torn, keys) in (None, record, new)
        assert issue(torn, keys, new) == new


def test_pulled_while_rekeying_it_still_opens_the_door_and_can_be_finished(card, keys, record):
    issue(card, keys, record)
    keys = keys.rotated()
    for torn in pulled(card, lambda link: rekey(link, keys)):
        assert at_the_door(torn, keys) == record
        finished = inspect(torn, keys).key_version == 2
        assert at_the_door(torn, replace(keys, oldest=2)) == (record if finished else None)
        assert rekey(torn, replace(keys, newest=3, oldest=3)) == record


def test_pulled_while_wiping_it_can_be_issued_again(card, keys, record):
    issue(card, keys, record)
    for torn in pulled(card, lambda link: wipe(link, keys)):
        found = at_the_door(torn, keys)
        assert found is None or (found == record and is_locked(torn))
        assert issue(torn, keys, amend(record, issue=9)).issue == 9
        assert is_locked(torn)


def test_pulled_while_wiping_it_can_be_wiped_again(card, keys, record):
    issue(card, keys, record)
    for torn in pulled(card, lambda link: wipe(link, keys, remove=True)):
        with suppress(ForeignCard):  # only the last reply was lost
            wipe(torn, keys, remove=True)
        assert torn.memory.applications.keys() <= {OTHER}
        assert not any(torn.memory.card_level.keys[0].value)
