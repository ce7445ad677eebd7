import numpy as np
import pytest
from scipy.ndimage import maximum_filter1d

from digitgate.biometrics.crease.matcher import ROLLS, SLIDE
from digitgate.biometrics.crease.row_sums import PAGE, REACH, RowSums

FULL, EMPTY = b"\xff" * 320, bytes(320)


def views_of(probe):
    return np.broadcast_to(probe[:, None, None, :, None], (4, ROLLS, 1, probe.shape[1], 1)).astype(np.float32)


def written_out(lines, probe):
    sums = np.bitwise_count(np.frombuffer(lines, np.uint8)).reshape(4, 80) - 4.0
    totals = np.zeros((4, 2 * REACH + 1))
    for start in range(0, 80, 20):
        laid = [probe[:, SLIDE + start + slide :][:, :20] for slide in range(-REACH, REACH + 1)]
        totals = maximum_filter1d(totals, 5, mode="nearest") + np.vecdot(laid, sums[:, start : start + 20]).T
    return (totals.max(1) / np.sqrt(np.vecdot(sums, sums) + 1)).sum()


def test_codes_that_share_a_number_score_as_they_would_alone_after_any_changes():
    random, sums, held = np.random.default_rng(0), RowSums(), {}
    for place in [*range(PAGE + 5), *random.integers(PAGE + 5, size=1000)]:
        held[place] = random.bytes(320)
        sums.put(place, held[place])
    probe = random.standard_normal((4, 80 + 2 * SLIDE))
    expected = np.array([written_out(lines, probe) for lines in held.values()])
    scores = sums.scores(views_of(probe))[: len(held)]
    assert scores / scores.mean() == pytest.approx(expected / expected.mean(), abs=0.05)


@pytest.mark.parametrize("pair", [(FULL, FULL), (FULL, EMPTY), (EMPTY, FULL), (EMPTY, EMPTY)], ids=range(4))
def test_the_largest_sums_do_not_spill_into_the_other_code(pair):
    sums = RowSums()
    for place, lines in enumerate(pair):
        sums.put(place, lines)
    scores = sums.scores(views_of(np.ones((4, 80 + 2 * SLIDE))))[:2]
    each = 4 * 16 * 6 * 80**0.5  # four fingers, the lower half's unit, and a probe that rounds to 6 in every row
    assert scores == pytest.approx([each if lines == FULL else -each for lines in pair], rel=0.01)


def test_clearing_a_place_leaves_its_neighbour_as_before():
    random, sums = np.random.default_rng(0), RowSums()
    views = views_of(random.standard_normal((4, 80 + 2 * SLIDE)))
    sums.put(0, random.bytes(320))
    alone = sums.scores(views)
    sums.put(1, random.bytes(320))
    sums.clear(1)
    assert (sums.scores(views) == alone).all()
