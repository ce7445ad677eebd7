import numpy as np
import pytest

from digitgate.biometrics.crease.row_sums import PAGE
from digitgate.biometrics.template import HEADER_BYTES
from digitgate_sim.hands import draw_hand

PEOPLE = 12
FINGER_BYTES = 240


@pytest.fixture(scope="module")
def templates(model):
    return {f"p{person}": model.enrol([model.encode(draw_hand(person, 0))]) for person in range(PEOPLE)}


@pytest.fixture(scope="module")
def probes(model):
    return {f"p{person}": model.encode(draw_hand(person, 1)) for person in range(PEOPLE + 1)}


@pytest.fixture(scope="module")
def crowd(model):
    """More than a page of hands, put together from the fingers of others."""
    donors = [model.enrol([model.encode(draw_hand(100 + person, 0))]) for person in range(12)]
    starts = HEADER_BYTES + FINGER_BYTES * np.arange(5)
    return {
        f"c{number}": donors[0][:HEADER_BYTES]
        + b"".join(donors[donor][start : start + FINGER_BYTES] for donor, start in zip(choice, starts, strict=False))
        + donors[0][starts[-1] :]
        for number, choice in enumerate(np.random.default_rng(0).integers(len(donors), size=(PAGE + 50, 4)))
    }


@pytest.mark.parametrize("others", [0, 1, 300, PAGE + 50])
def test_holders_are_found_with_their_own_score_and_a_stranger_is_not(model, templates, probes, crowd, others):
    gallery = model.gallery(dict(list(crowd.items())[:others]) | templates)
    for name, template in templates.items():
        match = gallery.identify(probes[name])
        assert (match.name, match.accepted) == (name, True)
        assert match.score == pytest.approx(model.verify(template, probes[name]).score, abs=1e-5)
    assert not gallery.identify(probes[f"p{PEOPLE}"]).accepted


def test_an_empty_gallery_names_nobody(model, probes):
    match = model.gallery({}).identify(probes["p0"])
    assert (match.name, match.accepted) == (None, False)


def test_people_come_and_go_one_at_a_time(model, templates, probes, crowd):
    gallery, inside = model.gallery(templates | crowd), dict(templates)
    random, leaving = np.random.default_rng(0), iter(crowd)
    for step in range(60):
        name, hand = random.choice(list(templates)), random.choice(list(templates))
        gallery.remove(name)
        inside.pop(name, None)
        gallery.remove(next(leaving))
        if templates[hand] not in inside.values():
            gallery.add(name, templates[hand])
            inside[name] = templates[hand]
        sought = random.choice(list(templates))
        match = gallery.identify(probes[sought])
        assert [match.name] * match.accepted == [name for name in inside if inside[name] == templates[sought]]
        assert len(gallery) == len(inside) + len(crowd) - step - 1


def test_a_name_that_is_added_again_loses_its_old_hand(model, templates, probes, crowd):
    gallery = model.gallery({"ada": templates["p0"]} | crowd)
    gallery.add("ada", templates["p1"])
    assert [gallery.identify(probes[hand]).accepted for hand in ("p0", "p1")] == [False, True]


@pytest.mark.parametrize("placement", [0, 2], ids=["a copy", "enrolled twice"])
def test_two_people_who_both_match_is_a_denial(model, templates, probes, crowd, placement):
    twin = model.enrol([model.encode(draw_hand(0, placement))])
    match = model.gallery({"twin": twin} | crowd | templates).identify(probes["p0"])
    assert (match.accepted, {match.name, match.rival}) == (False, {"twin", "p0"})


def test_copies_of_other_people_crowd_nobody_out(model, templates, probes):
    others = list(templates.values())[1:]
    gallery = model.gallery({f"copy{n}": others[n % len(others)] for n in range(2000)} | {"p0": templates["p0"]})
    match = gallery.identify(probes["p0"])
    assert (match.name, match.accepted) == ("p0", True)


def test_a_score_that_is_enough_among_few_is_not_among_many(model, templates, probes, crowd):
    barely = model.with_manifest(threshold=model.verify(templates["p0"], probes["p0"]).score - 0.001)
    assert barely.gallery(templates).identify(probes["p0"]).accepted
    assert not barely.gallery(templates | crowd).identify(probes["p0"]).accepted
