import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest

from digitgate_lab.rates import Rate, equal_error, upper_bound


@pytest.mark.parametrize(("count", "trials"), [(0, 10), (3, 920), (920, 920), (1, 64170)])
def test_intervals_are_the_exact_binomial_ones(count, trials):
    rate, exact = Rate(count, trials), binomtest(count, trials).proportion_ci()
    assert (rate.low, rate.high) == pytest.approx((100 * exact.low, 100 * exact.high), rel=1e-5)


def test_no_errors_give_the_rule_of_three():
    assert upper_bound(0, 30_000) == pytest.approx(1e-4, rel=0.01)


def test_more_scans_of_the_same_people_do_not_narrow_an_interval():
    assert Rate(0, 100_000, independent=45).high == Rate(0, 45).high


def test_a_small_rate_does_not_read_as_zero():
    assert str(Rate(1, 64170)).startswith("0.0016% (1 of 64,170;")
    assert str(Rate(0, 0)) == "no data"


@given(st.lists(st.integers(0, 9), min_size=1), st.lists(st.integers(0, 9), min_size=1))
def test_equal_error_is_the_best_that_any_threshold_does(genuine, impostor):
    own, others = np.array(genuine), np.array(impostor)
    best = min(max(np.mean(own < threshold), np.mean(others >= threshold)) for threshold in range(11))
    assert equal_error(genuine, impostor) == pytest.approx(100 * best)
