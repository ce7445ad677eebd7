"""The data behind each plot. Rates are in percent."""

from dataclasses import dataclass

import numpy as np

from digitgate.biometrics.arrays import Array

POINTS = 200
BINS = 80
MOST_RANKS = 20


@dataclass(frozen=True)
class ErrorCurve:
    thresholds: list[float]
    false_accepts: list[float]
    false_rejects: list[float]

    @classmethod
    def of(cls, genuine: Array, impostor: Array) -> "ErrorCurve":
        own, others = np.sort(genuine), np.sort(impostor)
        tail = np.geomspace(1e-7, 1, POINTS // 2)  # a DET plot magnifies the few worst scores
        worst = own[(tail * (own.size - 1)).astype(int)], others[::-1][(tail * (others.size - 1)).astype(int)]
        steps = np.unique(np.concatenate([np.linspace(*_span(own, others), POINTS), *worst]))
        steps = steps[np.isfinite(steps)]
        accepts, rejects = 1 - np.searchsorted(others, steps) / others.size, np.searchsorted(own, steps) / own.size
        return cls(steps.tolist(), (100 * accepts).tolist(), (100 * rejects).tolist())


@dataclass(frozen=True)
class Histogram:
    edges: list[float]
    genuine: list[int]
    impostor: list[int]

    @classmethod
    def of(cls, genuine: Array, impostor: Array) -> "Histogram":
        edges = np.histogram_bin_edges([], BINS, _span(genuine, impostor))
        return cls(edges.tolist(), np.histogram(genuine, edges)[0].tolist(), np.histogram(impostor, edges)[0].tolist())


def ranks_of(scores: Array, own: Array) -> Array:
    """The place of each row's own column. A tie counts against the holder."""
    ranks: Array = (scores >= scores[np.arange(len(scores)), own][:, None]).sum(axis=1)
    return ranks


def cumulative_match(ranks: Array, attempts: int, most: int) -> list[float]:
    """The share of attempts found within the first 1, 2, ... places. An attempt without a rank is never found."""
    return [100 * int((ranks <= rank).sum()) / attempts for rank in range(1, most + 1)]


def _span(*scores: Array) -> tuple[float, float]:
    joined = np.concatenate(scores)
    finite = joined[np.isfinite(joined)]
    return float(finite.min()), float(finite.max())
