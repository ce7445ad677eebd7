"""The scenes that the demo plays when it is given no images."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from digitgate.access.reports import Outcome
from digitgate.access.roster import Mode
from digitgate.biometrics.arrays import Grey
from digitgate.card.link import Link
from digitgate.card.record import Record
from digitgate_sim.card import cloned_serial, forged
from digitgate_sim.hands import draw_hand
from digitgate_sim.knuckles import draw_knuckle
from digitgate_sim.site import PracticeSite

HOLDER, STRANGER = 1, 2


@dataclass(frozen=True)
class Scene:
    title: str
    card: Link | None
    image: Grey
    expected: Outcome


def story(site: PracticeSite, mode: Mode) -> list[Scene]:
    """Enrols the holder, and returns the scenes that make sense in this mode."""
    knuckles = site.model.method in ("knuckle", "dct-lbp-svm")
    draw: Callable[[int, int], Grey] = draw_knuckle if knuckles else draw_hand
    member = site.enrol([] if mode is Mode.CARD_ONLY else [draw(HOLDER, 0), draw(HOLDER, 1)], mode)
    card, holder, stranger = member.card, draw(HOLDER, 2), draw(STRANGER, 3)
    scenes = [Scene("The holder", card, holder, Outcome.GRANTED)]
    if mode is not Mode.CARD_ONLY:
        scenes += [Scene("A stranger" + " with the holder's card" * bool(card), card, stranger, Outcome.DENIED)]
    if card:
        scenes += [
            Scene("A stranger who cloned the card's serial number", cloned_serial(card), stranger, Outcome.DENIED)
        ]
    if mode.has_record:
        own = site.model.enrol([site.model.encode(draw(STRANGER, 0))])
        forgery = forged(site.keys, Record(member.holder.id, member.holder.issue, mode, (own,)))
        scenes += [Scene("A stranger who forged a record with their own fingers", forgery, stranger, Outcome.DENIED)]
    if mode is not Mode.CARD_ONLY:
        careless = np.zeros_like(holder) if knuckles else draw_hand(HOLDER, 4, fingers=3)
        title = "The holder, with no finger on the rest" if knuckles else "The holder, with only three fingers down"
        scenes += [
            Scene(title, card, careless, Outcome.RETRY),
            Scene("The holder, trying again", card, draw(HOLDER, 5), Outcome.GRANTED),
        ]
    return scenes
