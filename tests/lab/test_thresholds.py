from pathlib import Path

import numpy as np
import pytest

from digitgate_lab import thresholds
from digitgate_lab.dataset import Scan
from digitgate_lab.rates import upper_bound
from digitgate_lab.trials import Trials


def strangers(people, scans_each=1, seed=0):
    """All pairs. Scores are standard normal, and mostly a property of the two people, as real ones are."""
    random, owners = np.random.default_rng(seed), np.repeat(np.arange(people), scans_each)
    scans = [Scan(str(number), str(owner), "1", Path()) for number, owner in enumerate(owners)]
    scores = 0.8 * random.normal(size=(people, people))[np.ix_(owners, owners)]
    scores += 0.6 * random.normal(size=scores.shape)
    return Trials(scans, scans, np.where(np.tri(len(scans), k=-1), scores, np.nan).astype(np.float32))


@pytest.mark.parametrize(("rate", "people"), [(1e-2, 25), (1e-3, 78), (1e-4, 246)])
def test_people_needed_are_the_fewest_whose_pairs_show_the_rate(rate, people):
    assert thresholds.people_needed(rate) == people
    assert upper_bound(0, people * (people - 1) / 2) <= rate < upper_bound(0, (people - 1) * (people - 2) / 2)


def test_more_scans_of_the_same_people_show_no_more():
    assert thresholds.bound_shown(strangers(10, 8), 99) == pytest.approx(upper_bound(0, 45))


def test_with_enough_people_the_threshold_is_the_lowest_whose_bound_holds():
    trials = strangers(80, 2)
    threshold = thresholds.lowest_shown(trials, 0.01)
    next_lower = trials.impostor[trials.impostor < threshold].max()
    assert thresholds.bound_shown(trials, threshold) <= 0.01 < thresholds.bound_shown(trials, next_lower)


def test_a_shown_bound_holds_for_new_people_nineteen_times_in_twenty():
    held = [thresholds.lowest_shown(strangers(40, 2, seed), 0.01) >= 2.326 for seed in range(100)]
    assert sum(held) >= 95


@pytest.mark.parametrize("people", [5, 12, 48])
def test_an_estimate_from_few_people_meets_the_rate_where_their_highest_score_would_not(people):
    sites = [strangers(people, 2, seed) for seed in range(40)]
    assert sum(thresholds.extrapolated(site, 1e-4) >= 3.719 for site in sites) >= 38
    assert sum(thresholds.lowest_shown(site, 1e-4) >= 3.719 for site in sites) < 20
