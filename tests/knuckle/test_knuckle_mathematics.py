"""Each step of the knuckle methods, against a computation that shares no code with it."""

import itertools

import numpy as np
import pytest
from scipy import fft, ndimage, stats
from sklearn.svm import SVC

from digitgate.biometrics.knuckle import fusion, matching
from digitgate.biometrics.knuckle.descriptors import block_dct, lbp_histogram
from digitgate.biometrics.knuckle.pairwise import Kernel
from digitgate.biometrics.knuckle.reading import Reading
from digitgate.biometrics.texture import gabor_filters
from digitgate_lab.knuckle import comparisons
from digitgate_lab.knuckle.machines import fit_machines
from digitgate_sim.knuckles import draw_knuckle


def test_block_dct_is_the_first_three_zigzag_coefficients_of_each_block():
    frame = draw_knuckle(0)
    blocks = np.pad(frame, ((0, 2), (0, 4)), mode="edge").reshape(14, 8, 28, 8).astype(float)
    full = fft.dctn(blocks, axes=(1, 3), norm="ortho")
    expected = np.stack([full[:, 0, :, 0], full[:, 0, :, 1], full[:, 1, :, 0]])
    assert block_dct(frame) == pytest.approx(expected.reshape(1, 1176), abs=0.01)


def test_each_row_of_shifts_is_the_dct_of_a_shifted_frame():
    frame = np.pad(draw_knuckle(0)[12:-12, 12:-12], 12)
    shifts = itertools.product((8, 4, 0, -4, -8), (4, 0, -4))
    expected = np.concatenate([block_dct(np.roll(frame, shift, (0, 1))) for shift in shifts])
    assert np.allclose(block_dct(frame, (8, 4)), expected, atol=0.01)


def test_lbp_follows_the_papers_equation():
    image = np.random.default_rng(0).integers(0, 6, (30, 40), np.uint8)
    ring = [(-1, -1), (-1, 0), (-1, 1), (0, 1), (1, 1), (1, 0), (1, -1), (0, -1)]
    uniform = [code for code in range(256) if sum((code >> n & 1) != (code >> (n + 1) % 8 & 1) for n in range(8)) <= 2]
    expected = [0] * 59
    for y, x in itertools.product(range(1, 29), range(1, 39)):
        code = sum(2**n for n, (down, right) in enumerate(ring) if image[y + down, x + right] >= image[y, x])
        expected[uniform.index(code) if code in uniform else 58] += 1
    assert lbp_histogram(image).tolist() == expected


@pytest.mark.parametrize("people", [2, 5])
@pytest.mark.parametrize("kernel", [Kernel(), Kernel(degree=2), Kernel(offset=1, scaled=True)])
def test_plain_arrays_decide_as_scikit_learn_does(people, kernel):
    reading, owners = Reading(kernel), np.repeat(np.arange(people), 3)
    frames = [draw_knuckle(person, placement) for placement, person in enumerate(owners)]
    probes = [draw_knuckle(person, 99) for person in range(7)]
    for part, machine in enumerate(fit_machines(frames, owners, reading)):
        raw = np.array([reading.describe(frame)[part][0] for frame in frames + probes], float)
        vectors, known = raw, slice(len(frames))
        if kernel.scaled:
            spread = raw[known].std(axis=0)
            vectors = (raw - raw[known].mean(axis=0)) / np.where(spread, spread, 1)
            vectors /= np.sqrt((vectors**2).mean(axis=1, keepdims=True))
        oracle = SVC(kernel="poly", degree=kernel.degree, coef0=kernel.offset, gamma="auto")
        oracle.set_params(decision_function_shape="ovo").fit(vectors[known], owners)
        margins = [machine.margins(vector[None]) for vector in raw[known.stop :]]
        expected = oracle.decision_function(vectors[known.stop :]).reshape(7, -1) * (-1 if people == 2 else 1)
        assert np.allclose([each[np.triu_indices(people, 1)] for each in margins], expected, atol=0.02)
        assert [fusion.most_wins(each) for each in margins] == oracle.predict(vectors[known.stop :]).tolist()


def random_margins(random, people=7):
    upper = np.triu(random.normal(size=(people, people)), 1)
    return upper - upper.T


def test_a_contest_counts_only_when_both_machines_agree():
    random = np.random.default_rng(0)
    for _ in range(50):
        dct, lbp, votes = random_margins(random), random_margins(random), [0] * 7
        for first, second in itertools.combinations(range(7), 2):
            if np.sign(dct[first, second]) == np.sign(lbp[first, second]):
                votes[first if dct[first, second] > 0 else second] += 1
        assert votes[fusion.candidate(dct, lbp, "vote")] == max(votes)


@pytest.mark.parametrize("rule", [np.sum, np.prod, np.max, np.min])
@pytest.mark.parametrize("normalisation", ["min-max", "gaussian"])
def test_score_rules_combine_normalised_worst_margins(rule, normalisation):
    random = np.random.default_rng(0)
    name = {np.sum: "sum", np.prod: "product", np.max: "max", np.min: "min"}[rule]
    for _ in range(30):
        both = random_margins(random), random_margins(random)
        worst = np.array([[min(np.delete(row, own)) for own, row in enumerate(margins)] for margins in both])
        scores = [
            stats.norm.cdf(stats.zscore(row)) if normalisation == "gaussian" else (row - min(row)) / np.ptp(row)
            for row in worst
        ]
        fused = rule(scores, axis=0)
        assert fused[fusion.candidate(*both, f"{name}/{normalisation}")] == pytest.approx(fused.max())


def test_patches_are_what_lies_under_each_block():
    creases = np.random.default_rng(0).normal(size=matching.SAMPLES).astype(np.float32)
    patches, padded = matching.patches_of(creases), np.pad(creases, ((12, 12), (16, 16), (0, 0)))
    for strip, band, along, across in [(0, 0, 0, 0), (8, 2, 32, 24), (4, 1, 16, 12), (2, 2, 5, 19)]:
        expected = padded[12 * band + across :: 2, 8 * strip + along :: 2][:6, :4]
        assert np.array_equal(patches[strip, band, along, across], expected.ravel())


def test_gabor_magnitudes_equal_a_direct_convolution():
    half = draw_knuckle(0)[::2, ::2].astype(np.float32)
    (wave,) = gabor_filters([22.5], 4, 2, 2, comparisons.REACH)
    expected = np.abs(ndimage.convolve(half.astype(float), wave, mode="mirror"))
    assert np.allclose(comparisons.gabor_magnitudes(half)[1], expected, atol=0.01)
