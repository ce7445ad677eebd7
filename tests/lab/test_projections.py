"""Each projection against scikit-learn, or against the paper's equations on full n x n scatter matrices."""

import numpy as np
import pytest
from scipy.linalg import eigh, orth
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from digitgate_lab.subspace.projections import mdf, pca, rd_lda

PEOPLE = 8


@pytest.fixture(params=[120, 25], ids=["more pixels than scans", "more scans than pixels"])
def labelled(request):
    random = np.random.default_rng(0)
    classes = np.repeat(np.arange(PEOPLE) * 3, [3, 4, 5, 6, 3, 4, 5, 2])
    centres = random.normal(5, 2, (classes.max() + 1, request.param))
    return centres[classes] + random.normal(0, 1, (len(classes), request.param)), classes


def scatters(samples, classes):
    between = within = 0
    for name in set(classes):
        own = samples[classes == name]
        between += len(own) * np.outer(own.mean(0) - samples.mean(0), own.mean(0) - samples.mean(0))
        within += sum(np.outer(sample - own.mean(0), sample - own.mean(0)) for sample in own)
    return between, within


def assert_same_but_for_signs(ours, theirs):
    np.testing.assert_allclose(ours, theirs * np.sign((ours * theirs).sum(axis=0)), atol=1e-7)


def test_pca_agrees_with_scikit_learn(labelled):
    samples, _ = labelled
    assert_same_but_for_signs(pca(samples, 12), PCA(12, svd_solver="full").fit(samples).components_.T)


def test_pca_gives_no_more_axes_than_the_scans_span(labelled):
    samples, _ = labelled
    assert pca(np.vstack([samples[:6], samples[:6]]), 100).shape[1] == 5


@pytest.mark.parametrize("through", [PEOPLE, 32 - PEOPLE], ids=["c", "N - c"])
def test_mdf_agrees_with_scikit_learn(labelled, through):
    samples, classes = labelled
    principal = PCA(through, svd_solver="full").fit(samples)
    fisher = LinearDiscriminantAnalysis(solver="svd", tol=1e-12).fit(principal.transform(samples), classes)
    theirs = principal.components_.T @ fisher.scalings_[:, : PEOPLE - 1]
    assert_same_but_for_signs(mdf(samples, classes, through), theirs / np.linalg.norm(theirs, axis=0))


@pytest.mark.parametrize("eta", [0.001, 1.0])
def test_rd_lda_solves_equation_12_in_the_range_of_the_between_class_scatter(labelled, eta):
    samples, classes = labelled
    between, within = scatters(samples, classes)
    span = orth(between, rcond=1e-9)
    _, axes = eigh(span.T @ between @ span, span.T @ (eta * between + within) @ span)
    assert_same_but_for_signs(rd_lda(samples, classes, eta), span @ axes[:, ::-1])


def test_repeated_scans_leave_the_discriminant_axes_finite(labelled):
    samples, classes = labelled
    copies = np.array([samples[classes == name][0] for name in classes])
    for axes in mdf(copies, classes, 32 - PEOPLE), rd_lda(copies, classes):
        assert axes.shape[1] == PEOPLE - 1
        assert np.isfinite(axes).all()
