"""The roster, while cards are pulled, swapped and fought over."""

import copy
import os
import signal
from contextlib import suppress

import pytest

from digitgate.access.roster import Mode
from digitgate.biometrics.template import wrap
from digitgate.card.link import CardGone
from digitgate.card.reading import CardRefused, ForeignCard, read_record
from digitgate.errors import DigitgateError
from digitgate_admin import issuing
from digitgate_admin.enrolment.cards import CardWriter, bearer
from digitgate_admin.enrolment.roster import Candidate, Credential
from digitgate_admin.site import Person, Site, denying
from digitgate_admin.station import coaching
from digitgate_admin.station.devices import Station
from digitgate_sim.card import VirtualCard

CREDENTIAL = Credential(Mode.CARD, None, (wrap("00000000", bytes(900)),))


class Hands(Station):
    """Lays these cards on the reader, one for each request."""

    def __init__(self, *cards):
        self._cards = iter(cards)

    def scan(self):
        raise AssertionError

    def find_card(self, seconds):
        card = next(self._cards)
        card.reset()
        return card


@pytest.fixture
def ada(site):
    site.people.put(person := Person.new("Ada"))
    return person


def issue(site, person, *cards):
    CardWriter(Candidate(site, person), Hands(*cards)).issue(CREDENTIAL, "card-reissued")


def opens(site, card):
    card.reset()
    with suppress(CardRefused, ForeignCard):
        return bearer(site, read_record(card, site.unlock().for_door("front"))) is not None
    return False


@pytest.mark.parametrize("lose_reply", [False, True])
def test_pulled_at_any_step_the_old_card_stands_and_then_only_one_new_card_opens(site, ada, monkeypatch, lose_reply):
    monkeypatch.setattr(coaching, "CARD_TRIES", 1)
    site.db.rows("PRAGMA synchronous = OFF")
    issue(site, ada, old := VirtualCard())
    assert old.exchanges > 20
    for step in range(old.exchanges):
        torn = VirtualCard()
        torn.tear_after(step, lose_reply)
        with pytest.raises(DigitgateError, match="Nothing was issued"):
            issue(site, ada, torn)
        assert (opens(site, old), opens(site, torn)) == (True, False)
        as_pulled = copy.deepcopy(torn)
        issue(site, ada, torn)
        assert [opens(site, card) for card in (old, as_pulled, torn)] == [False, False, True]
        old = torn


def test_a_card_swapped_during_the_read_back_gets_a_number_of_its_own(site, ada):
    issue(site, ada, first := VirtualCard())
    written, second = VirtualCard(), VirtualCard()
    written.tear_after(first.exchanges - 1)
    issue(site, ada, written, second)
    written.reset()
    assert read_record(written, site.unlock().for_door("front")).holder == ada.id
    assert [opens(site, card) for card in (first, written, second)] == [False, False, True]


class Eventful(VirtualCard):
    """Something happens while it is being written."""

    def __init__(self, after, event):
        super().__init__()
        self._after, self._event = after, event

    def transmit(self, apdu):
        if self.exchanges == self._after and self._event:
            event, self._event = self._event, None
            event()
        return super().transmit(apdu)


@pytest.mark.parametrize("rival", ["revoke", "erase", "reissue"])
def test_another_technicians_change_during_the_write_wins(site, ada, rival):
    issue(site, ada, first := VirtualCard())
    theirs = VirtualCard()

    def meanwhile():
        with Site(site.folder) as other:
            other.use_keys(site.unlock())
            if rival == "reissue":
                issue(other, ada, theirs)
                return
            with other.change():
                denying.revoke(other, ada) if rival == "revoke" else denying.erase(other, [ada.id], "")

    ours = Eventful(first.exchanges - 5, meanwhile)
    with pytest.raises(DigitgateError, match="meanwhile"):
        issue(site, ada, ours)
    assert [opens(site, card) for card in (first, ours, theirs)] == [False, False, rival == "reissue"]


def test_ctrl_c_during_the_write_waits_for_it(site, ada, request):
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)  # a run in the background ignores it
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, inherited))
    issue(site, ada, first := VirtualCard())
    card = Eventful(first.exchanges - 5, lambda: os.kill(os.getpid(), signal.SIGINT))
    with pytest.raises(KeyboardInterrupt):
        issue(site, ada, card)
    assert (opens(site, first), opens(site, card)) == (False, True)


def test_a_card_pulled_while_it_is_taken_over_is_revoked_at_the_door_too(run, sit, enrol, touch, monkeypatch):
    def pulled(*_):
        raise CardGone("the card left")

    card = enrol("Ada")
    run("people add Bo")
    monkeypatch.setattr(coaching, "CARD_TRIES", 1)
    monkeypatch.setattr(issuing, "issue", pulled)
    said = sit("people enrol Bo --mode card-only --no-test --overwrite", card, status=1).stderr
    assert "The card of Ada (" in said
    assert "Nothing was issued" in said
    assert touch(card) == "revoked"
