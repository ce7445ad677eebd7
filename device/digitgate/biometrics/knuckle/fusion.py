"""Naming one person from the margins of the DCT and the LBP machines."""

import math
from collections.abc import Callable

import numpy as np

from digitgate.biometrics.arrays import Array

VOTE = "vote"
RULES: dict[str, Callable[[Array, Array], Array]] = {
    "sum": np.add,
    "product": np.multiply,
    "max": np.maximum,
    "min": np.minimum,
}


def min_max(scores: Array) -> Array:
    scaled: Array = (scores - scores.min()) / (np.ptp(scores) or 1)
    return scaled


def gaussian(scores: Array) -> Array:
    """The z-score's share of a normal distribution, since a product of signed values would mean nothing."""
    deviations = (scores - scores.mean()) / (scores.std() or 1)
    return np.array([math.erfc(-z / math.sqrt(2)) / 2 for z in deviations])


NORMALISATIONS = {"min-max": min_max, "gaussian": gaussian}
FUSIONS = (VOTE, *(f"{rule}/{normalisation}" for normalisation in NORMALISATIONS for rule in RULES))


def most_wins(margins: Array) -> int:
    """One machine's own majority vote. As in LIBSVM, the first of equals is named."""
    return int((margins > 0).sum(axis=1).argmax())


def candidate(dct: Array, lbp: Array, fusion: str) -> int:
    """`fusion` is one of FUSIONS. Equals are parted by the sum rule."""
    rule, _, normalisation = fusion.partition("/")
    normalise = min_max if fusion == VOTE else NORMALISATIONS[normalisation]
    scores = normalise(_closest_contest(dct)), normalise(_closest_contest(lbp))
    # In the vote, a contest on which the two machines disagree counts for nobody.
    fused = ((dct > 0) & (lbp > 0)).sum(axis=1) if fusion == VOTE else RULES[rule](*scores)
    return int(np.lexsort((np.add(*scores), fused))[-1])


def _closest_contest(margins: Array) -> Array:
    """A person's score is their worst margin, which is positive only for one who beats everybody."""
    worst: Array = np.where(np.eye(len(margins), dtype=bool), np.inf, margins).min(axis=1)
    return worst
