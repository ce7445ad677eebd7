"""Error rates with their counts and confidence bounds."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betaincinv

CONFIDENCE = 0.95


def upper_bound(count: float, trials: float, confidence: float = CONFIDENCE) -> float:
    """The highest rate that `count` events in independent trials leave plausible (Clopper and Pearson)."""
    return 1.0 if count >= trials else float(betaincinv(count + 1, trials - count, confidence))


@dataclass(frozen=True)
class Rate:
    """So many of so many, in percent, with a two-sided 95% interval.

    Scans of one person are no independent trials. Where `independent` is given, the interval is as wide as that
    many trials would leave it.
    """

    count: int
    trials: int
    independent: int | None = None
    percent: float | None = field(init=False)
    low: float = field(init=False)
    high: float = field(init=False)

    def __post_init__(self) -> None:
        share = self.count / max(self.trials, 1)
        trials = min(self.independent or self.trials, self.trials)
        each_side = (1 + CONFIDENCE) / 2
        object.__setattr__(self, "percent", 100 * share if self.trials else None)
        object.__setattr__(self, "low", 100 * (1 - upper_bound((1 - share) * trials, trials, each_side)))
        object.__setattr__(self, "high", 100 * upper_bound(share * trials, trials, each_side))

    @classmethod
    def of(cls, events: ArrayLike, independent: int | None = None) -> "Rate":
        return cls(int(np.count_nonzero(events)), int(np.size(events)), independent)

    def __str__(self) -> str:
        if self.percent is None:
            return "no data"
        percent, low, high = (_digits(value) for value in (self.percent, self.low, self.high))
        return f"{percent}% ({self.count:,} of {self.trials:,}; {low} to {high}%)"


def _digits(percent: float) -> str:
    """Two decimals, or as many more as keep a small rate from reading as zero."""
    if 0 < percent < 0.1:
        return np.format_float_positional(percent, 2, fractional=False)
    return f"{percent:.2f}".rstrip("0").rstrip(".")


def equal_error(genuine: ArrayLike, impostor: ArrayLike) -> float | None:
    """The lowest percentage that both error rates can be held to at once. A score at the threshold is accepted."""
    return equal_error_rate(genuine, impostor).percent


def equal_error_rate(genuine: ArrayLike, impostor: ArrayLike, holders: int | None = None) -> Rate:
    """With the count of the larger of the two rates, and an interval as wide as the number of holders leaves it."""
    own, others = np.sort(genuine, axis=None), np.sort(impostor, axis=None)
    if not (own.size and others.size):
        return Rate(0, 0)
    rejects, accepts = np.searchsorted(own, own), others.size - np.searchsorted(others, own)
    best = np.maximum(rejects / own.size, accepts / others.size).argmin()
    both = Rate(int(rejects[best]), own.size, holders), Rate(int(accepts[best]), others.size, holders)
    return max(both, key=lambda rate: rate.count / rate.trials)
