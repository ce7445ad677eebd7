"""From strangers' scores to a threshold, and to what that threshold has been shown to do."""

import bisect
import math

import numpy as np

from digitgate_lab.rates import CONFIDENCE, upper_bound
from digitgate_lab.trials import Trials

CLEARANCE = 1e-5  # above a stranger's score: processors round the last bits differently
NORMAL_DECADE = 1.04  # deviations from a normal distribution's 90th percentile to its 99th
CAUTION = 5  # people; with this many held out, the measured tail is taken to be twice as long


def people_needed(rate: float) -> int:
    """How many people, none of them taken for another, show that rate."""
    pairs = math.ceil(math.log(1 - CONFIDENCE) / math.log1p(-rate))
    return math.ceil((1 + math.sqrt(1 + 8 * pairs)) / 2)


def bound_shown(trials: Trials, threshold: float) -> float:
    accepts = trials.false_accepts(threshold)
    return _bound(accepts.count, accepts.trials, trials.pairs_of_people)


def lowest_shown(trials: Trials, rate: float) -> float:
    """The lowest threshold whose bound is within the rate; failing that, the lowest that admits no stranger."""
    scores = np.sort(trials.impostor)[::-1]
    too_many = bisect.bisect(range(len(scores)), rate, key=lambda n: _bound(n, len(scores), trials.pairs_of_people))
    return float(scores[max(too_many - 1, 0)]) + CLEARANCE


def rise_per_decade(trials: Trials) -> float:
    """How much higher a threshold must be for a tenth of the false accepts, if the tail falls no faster than it does
    from the 90th percentile to the 99th. A few people understate the tail, so it is lengthened for them.
    """
    scores = trials.impostor.astype(np.float64)
    measured = max(np.ptp(np.quantile(scores, [0.9, 0.99])), NORMAL_DECADE * scores.std())
    return float(measured) * (1 + CAUTION / len({scan.subject for scan in trials.probes}))


def extrapolated(trials: Trials, rate: float) -> float:
    """For a rate beyond what the people can show. The highest stranger's score alone would admit far too many."""
    return float(np.quantile(trials.impostor, 0.99)) + rise_per_decade(trials) * math.log10(0.01 / rate)


def _bound(errors: int, attempts: int, pairs_of_people: int) -> float:
    return upper_bound(errors / attempts * pairs_of_people, pairs_of_people)
