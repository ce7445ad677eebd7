import numpy as np
import pytest

from digitgate import Retry
from digitgate.biometrics.ghosts import Ghosts
from digitgate_sim.hands import GLASS, draw_hand


def scanned(scan, contrast):
    """On a scanner whose white frame shows in every scan."""
    image = GLASS + contrast * (scan.astype(float) - GLASS) + np.random.default_rng(scan.sum()).normal(0, 2, scan.shape)
    image[:, 10:22] = image[10:22] = image[:, -22:-10] = 255
    return image.clip(0, 255).astype(np.uint8)


def passes(ghosts, scan):
    try:
        with ghosts.watching(scan):
            return True
    except Retry:
        return False


@pytest.mark.parametrize(("person", "contrast", "is_hand"), [(1, 0.25, False), (1, 0.8, True), (2, 0.2, True)])
def test_only_a_much_fainter_copy_of_the_last_hand_is_its_ghost(person, contrast, is_hand):
    ghosts = Ghosts()
    ghosts.saw_glass(scanned(draw_hand(9), 0))
    assert passes(ghosts, scanned(draw_hand(1), 1))
    assert passes(ghosts, scanned(draw_hand(person), contrast)) == is_hand


@pytest.mark.parametrize(("contrast", "is_hand"), [(0.2, False), (1, True)])
def test_what_lay_on_the_idle_glass_is_no_hand_unless_it_is_as_bright_as_one(contrast, is_hand):
    ghosts = Ghosts()
    ghosts.saw_glass(scanned(draw_hand(1), contrast))
    assert passes(ghosts, scanned(draw_hand(1), 1.02 * contrast)) == is_hand
