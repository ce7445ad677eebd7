"""The protocols on made-up vectors, where the right counts are known; then the methods on real hands."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from digitgate.biometrics.subspace.method import Geometry
from digitgate_lab.dataset import Scan
from digitgate_lab.folder import read_folder
from digitgate_lab.rates import equal_error
from digitgate_lab.subspace.fitting import PROJECTIONS
from digitgate_lab.subspace.protocols import Sample, absent_people, identification, verification
from digitgate_lab.subspace.samples import Cuttings, compact

RD_LDA = PROJECTIONS["RD-LDA"]


def made_up(people, scans_each, identity=1.0, pixels=20):
    random, classes = np.random.default_rng(0), np.repeat(np.arange(people), scans_each)
    vectors = identity * random.normal(size=(8, people, pixels))[:, classes]
    vectors += random.normal(0, 0.5, vectors.shape)
    scans = [Scan(str(number), str(owner), "1", Path()) for number, owner in enumerate(classes)]
    return Sample(scans, classes, np.ones(len(classes), bool), list(vectors))


def seeded():
    return np.random.default_rng(1)


def test_at_the_papers_size_the_attempts_are_those_of_its_table_1():
    sample = made_up(184, 10)
    assert identification(sample, RD_LDA, seeded())[0].attempts == 920
    assert [len(scores) for scores in verification(sample, RD_LDA, seeded())] == [690, 63_480]


@pytest.mark.parametrize("projection", PROJECTIONS.values(), ids=PROJECTIONS)
def test_scans_without_identity_do_no_better_than_chance(projection):
    """Any test scan that leaked into training would be recognised."""
    noise = made_up(40, 4, identity=0, pixels=200)
    assert identification(noise, projection, seeded())[0].percents[-1] < 12
    trials = absent_people(noise, projection, seeded())[-1]
    assert equal_error(trials.genuine, trials.impostor) > 40


def test_refused_scans_count_as_failed_attempts():
    sample = made_up(10, 4)
    assert identification(sample, RD_LDA, seeded())[0].percents[-1] == 100
    assert identification(replace(sample, usable=sample.classes > 0), RD_LDA, seeded())[0].percents[-1] == 90


def test_compacting_the_vectors_changes_no_score():
    sample = made_up(12, 4, pixels=300)
    for scores in zip(*(verification(each, RD_LDA, seeded()) for each in (sample, compact(sample))), strict=True):
        np.testing.assert_allclose(*scores, atol=1e-4)


def test_each_method_reaches_its_goals_on_real_hands(reference):
    sample = compact(Cuttings.of(read_folder(reference / "data/coep")).sample(Geometry()))
    for projection in PROJECTIONS.values():
        random = seeded()
        assert np.mean([identification(sample, projection, random)[0].percents[-1] for _ in range(3)]) >= 98
        runs = [absent_people(sample, projection, random)[-1] for _ in range(3)]
        assert np.mean([equal_error(run.genuine, run.impostor) for run in runs]) <= 6
