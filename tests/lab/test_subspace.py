"""The four-finger paper's steps, as the door runs them."""

from dataclasses import replace

import msgspec
import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.stats import norm, rankdata

from digitgate import Model, Retry
from digitgate.biometrics.hand import Finger
from digitgate.biometrics.method import ModelError
from digitgate.biometrics.modelfile import pack
from digitgate.biometrics.pyramid import Pyramid
from digitgate.biometrics.subspace.code import packed, unpacked
from digitgate.biometrics.subspace.light import normalised
from digitgate.biometrics.subspace.matching import Scoring, distances, lengthened
from digitgate.biometrics.subspace.method import Geometry
from digitgate.biometrics.subspace.regions import PRINTED_WIDTH, SHAPES, SQUARE_PIXEL_WIDTH, cut_regions, sighted
from digitgate.biometrics.template import HEADER_BYTES, TemplateError
from digitgate.card.record import TEMPLATE_BYTES
from digitgate_lab.subspace.fitting import PROJECTIONS, error_weights, fit
from digitgate_lab.subspace.training import Recipe, train_on_vectors
from digitgate_sim.hands import empty_glass
from tests.lab.sites import hand


@pytest.fixture(scope="module")
def training():
    scans = [(person, *Geometry().vectors(hand(person, number))) for person in range(8) for number in range(3)]
    classes, *vectors = (np.array(column) for column in zip(*scans, strict=True))
    return vectors, classes


@pytest.fixture(scope="module")
def model(training):
    return train_on_vectors(*training, "rd-lda", Recipe())


@pytest.mark.parametrize("width", [SQUARE_PIXEL_WIDTH, PRINTED_WIDTH])
def test_regions_lie_where_the_paper_puts_them(width):
    """On a ramp, a region's grey levels say where it was cut. This finger points left, so rows run along x."""
    found = replace(sighted(hand(0))[1], fingers=(Finger(np.array([20.0, 128]), np.array([1.0, 0]), 200, 40),) * 4)
    y, x = np.indices((256, 256), np.uint8)
    along, across = (cut_regions(Pyramid(ramp), found, width) for ramp in (x, y))
    assert [region.shape for region in along] == [(64, 64)] * 4 + [(64, 16)] * 4
    for region, start, length, breadth in (0, 0, 200 / 2.8, 200 / 3.45), (4, 200 / 2.8, 200 / 1.5, 200 * width):
        rows, columns = ((np.arange(count) + 0.5) / count for count in SHAPES[region])
        np.testing.assert_allclose(along[region][:, 0], 20 + start + length * rows, atol=1)
        np.testing.assert_allclose(across[region][0], 128 - breadth * (columns - 0.5), atol=1)


def test_contrast_enhancement_undoes_gain_and_offset():
    region = np.random.default_rng(0).integers(0, 100, (64, 16), np.uint8)
    np.testing.assert_allclose(normalised(2 * region + 30, "contrast"), region.ravel() / 99, atol=1e-6)


def test_histogram_fitting_keeps_only_the_order_of_grey_levels():
    region = np.random.default_rng(0).integers(0, 16, (64, 16), np.uint8)
    expected = norm.ppf((rankdata(region) - 0.5) / region.size, 0.5, 1 / 6)
    np.testing.assert_allclose(normalised(region * region, "histogram"), expected, atol=1e-4)


def test_distances_are_euclidean():
    probes, templates = np.random.default_rng(0).normal(size=(2, 8, 5, 7))
    np.testing.assert_allclose(distances(probes, templates), list(map(cdist, probes, templates)))


def test_similarity_has_three_segments_and_fusion_is_their_weighted_sum():
    scoring = Scoring((1,) * 8, (3,) * 8, (0.75, 0.25, *[0] * 6))
    apart = np.zeros((8, 1, 5))
    apart[0, 0] = 0, 1, 2, 3, 9
    np.testing.assert_allclose(scoring.fuse(apart), [0.25 + 0.75 * np.array([1, 1, 0.5, 0, 0])])


def test_weights_follow_the_inverse_errors_and_sum_to_one_even_with_a_faultless_region():
    np.testing.assert_allclose(error_weights(np.array([0, 1, 3])), np.array([4, 2, 1]) / 7)


def test_a_region_of_noise_gets_the_least_weight(training):
    vectors, classes = training
    noisy = [np.random.default_rng(0).random(vectors[0].shape), *vectors[1:]]
    weights = fit(noisy, classes, PROJECTIONS["PCA"]).scoring(lengthened).weights
    assert weights[0] < min(weights[1:])


def test_an_offset_in_everybodys_scans_does_not_make_strangers_alike():
    strangers = lengthened(np.random.default_rng(0).normal(0, 0.15, (8, 20, 50)))
    shifted = lengthened(strangers + 1)
    np.testing.assert_allclose(distances(shifted, shifted), distances(strangers, strangers), atol=1e-5)


def test_a_template_keeps_each_feature_to_half_a_step():
    features = np.random.default_rng(0).normal(size=(8, 40)).astype(np.float32)
    assert np.abs(unpacked([packed(features)])[:, 0] - features).max() < 0.6 * np.abs(features).max() / 127


def test_the_saved_encoder_scores_as_the_trained_matrices_do(training, model):
    door, scans = Model.from_bytes(model.to_bytes()), [hand(50), hand(50, 1), hand(51)]
    fitted = fit(*training, PROJECTIONS["RD-LDA"])
    vectors = [np.array(region) for region in zip(*map(Geometry().vectors, scans), strict=True)]
    features, scoring = lengthened(fitted.space.project(vectors)), fitted.scoring(lengthened)
    scores = door.scores([door.enrol([door.encode(scan)]) for scan in scans], door.encode(scans[0]))
    np.testing.assert_allclose(scores, scoring.fuse(distances(features[:, :1], features))[0], atol=0.005)


def test_a_template_fits_a_card_however_many_people_trained():
    random, classes = np.random.default_rng(0), np.repeat(np.arange(160), 2)
    vectors = [random.random((160, a * b))[classes] + random.normal(0, 0.01, (320, a * b)) for a, b in SHAPES]
    large = train_on_vectors(vectors, classes, "rd-lda", Recipe())
    assert TEMPLATE_BYTES - 8 < len(large.enrol([large.encode(hand(0))] * 6)) <= TEMPLATE_BYTES


def test_an_empty_glass_is_a_retry(model):
    with pytest.raises(Retry):
        model.encode(empty_glass())


def test_a_blank_or_short_template_matches_nobody(model):
    probe = model.encode(hand(0))
    template = model.enrol([probe])
    assert model.verify(template[:HEADER_BYTES].ljust(len(template), b"\0"), probe).score == -np.inf
    with pytest.raises(TemplateError):
        model.verify(template[:-1], probe)


@pytest.mark.parametrize("change", [{"weights": [1] * 8}, {"far": [0] * 8}, {"near": [0]}])
def test_a_model_file_with_impossible_scoring_is_refused(model, change):
    manifest = msgspec.structs.replace(model.manifest, scoring=model.manifest.scoring | change)
    with pytest.raises(ModelError, match="its"):
        Model.from_bytes(pack(replace(model.parts, manifest=manifest), model.pipeline))
