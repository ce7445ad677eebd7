import numpy as np
import pytest

from digitgate_lab.listing import grouped
from digitgate_lab.research import own_pairs, research_scans, taken

pytestmark = pytest.mark.usefixtures("reference")


@pytest.mark.parametrize(("name", "most_rejected"), [("coep", 0), ("rest", 0.01)])
def test_photographed_hands_match_their_own_and_no_other(model, name, most_rejected):
    scans = research_scans(name)
    hands = taken(model, scans)
    assert len(hands) == len(scans) > 100
    rejected = [not model.verify(first.template, second.probe).accepted for first, second in own_pairs(hands)]
    assert np.mean(rejected) <= most_rejected
    people = grouped(hands, lambda scan: scan.hand)
    for place, own in enumerate(people):
        assert np.all(model.scores([other[0].template for other in people[:place]], own[-1].probe) < model.threshold)


def test_flatbed_scans_are_located_and_match_themselves_upside_down(model):
    scans = research_scans("flatbed")
    upright, turned = taken(model, scans), taken(model, scans, lambda image: np.rot90(image, 2))
    assert len(upright) == len(turned) == len(scans) > 50
    assert all(model.verify(one.template, other.probe).accepted for one, other in zip(upright, turned, strict=True))
