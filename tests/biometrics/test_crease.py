from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from digitgate import Model, Retry
from digitgate.biometrics.crease import matcher
from digitgate.biometrics.crease.code import BLOCK_ROWS, BLOCKS, CODE_SHAPE
from digitgate.biometrics.crease.features import line_filters
from digitgate.biometrics.encoder import Encoder
from digitgate.biometrics.template import TemplateError
from digitgate_sim.hands import draw_hand
from digitgate_sim.wear import BEARABLE, HOPELESS, worn

PEOPLE = range(6)


@pytest.fixture(scope="module")
def probes(model):
    return [[model.encode(draw_hand(person, placement)) for placement in range(4)] for person in PEOPLE]


@pytest.fixture(scope="module")
def templates(model, probes):
    return [model.enrol(own[:1]) for own in probes]


def test_each_holder_matches_their_own_template_and_no_other(model, probes, templates):
    accepted = [[model.verify(template, own[1]).accepted for template in templates] for own in probes]
    assert np.array_equal(accepted, np.eye(len(PEOPLE)))


def test_several_scans_make_a_better_template_of_the_same_size(model):
    scans = [model.encode(worn(draw_hand(1, placement), "noise", placement)) for placement in range(5)]
    one, several = model.enrol(scans[:1]), model.enrol(scans[:4])
    assert len(one) == len(several) == len(model.enrol(scans * 8)) <= 1200
    assert model.verify(several, scans[4]).score > model.verify(one, scans[4]).score


def test_a_stranger_among_the_enrolment_scans_gains_nothing(model, probes):
    template = model.enrol([probes[1][0], probes[0][0], probes[0][1]])
    assert [model.verify(template, probes[person][2]).accepted for person in (0, 1)] == [True, False]


@pytest.mark.parametrize("kind", BEARABLE | HOPELESS)
def test_wear_admits_no_stranger_and_keeps_no_holder_out_if_it_is_bearable(model, templates, kind):
    attempts = {}
    for person in PEOPLE[:3]:
        try:
            attempts[person] = model.encode(worn(draw_hand(person, 1), kind, person))
        except Retry:
            assert kind in HOPELESS
    enrolled = [*enumerate(templates), *((person, model.enrol([probe])) for person, probe in attempts.items())]
    for person, probe in attempts.items():
        assert {owner for owner, template in enrolled if model.verify(template, probe).accepted} <= {person}
        assert kind in HOPELESS or model.verify(templates[person], probe).accepted


def test_the_encoder_correlates_as_opencv_does(model):
    strips = np.random.default_rng(0).standard_normal((4, 160, 32), np.float32)
    expected = [
        [cv2.filter2D(strip, -1, f, borderType=cv2.BORDER_CONSTANT) for f in line_filters()] for strip in strips
    ]
    found = Encoder(model.parts.encoder)(strips)[0].reshape(4, 160, 16, 3)
    np.testing.assert_allclose(found, np.moveaxis(expected, 1, -1)[:, :, 1::2], atol=1e-3)


@pytest.mark.parametrize("arranged", [np.asarray, np.ascontiguousarray])
def test_block_scores_are_the_products_written_out(arranged):
    random = np.random.default_rng(0)
    responses = random.standard_normal((4, 160, 16, 3), np.float32)
    signs = np.sign(random.standard_normal((2, *CODE_SHAPE), np.float32))
    blocks = matcher.block_scores(signs, arranged(matcher.windows_of(matcher.views_of(responses))))
    padded = np.pad(responses, ((0, 0), (2 * matcher.SLIDE,) * 2, (matcher.ROLL,) * 2, (0, 0)))
    for block, slide, roll in random.integers((BLOCKS, matcher.SLIDES, matcher.ROLLS), size=(20, 3)):
        rows = block * BLOCK_ROWS + np.arange(BLOCK_ROWS)
        products = signs[:, :, rows] * padded[:, 2 * (rows + slide), roll : roll + 16 : 2]
        expected = products.sum((2, 3, 4)).T / matcher.SAMPLES
        np.testing.assert_allclose(blocks[block, slide, roll, matcher.SHEARS.index(0)], expected, atol=1e-6)


def test_the_best_path_is_the_best_of_all_paths():
    blocks = np.random.default_rng(0).random((3, 4, 3, 1, 1, 1), np.float32) / 20
    best = 0
    for path in np.ndindex(4, 3, 4, 3, 4, 3):
        shifts = np.reshape(path, (3, 2))
        if (steps := np.abs(np.diff(shifts, axis=0))).max() <= 1:
            best = max(best, blocks[range(3), *shifts.T].sum() - matcher.STEP_COST * steps.sum())
    assert matcher.best_scores(blocks).item() == pytest.approx(best)


@given(st.data())
def test_a_strangers_template_with_any_bytes_changed_is_refused_or_rejected(model, probes, templates, data):
    template = bytearray(templates[0])
    start = data.draw(st.integers(0, len(template)))
    template[start : start + data.draw(st.integers(0, 300))] = data.draw(st.binary(max_size=300))
    try:
        assert not model.verify(bytes(template), probes[1][0]).accepted
    except TemplateError as error:
        assert "enrol the person again" in error.args[0]  # noqa: PT017


@pytest.mark.parametrize("filler", [b"\0", b"\xff"])
def test_erased_memory_is_no_template(model, probes, templates, filler):
    with pytest.raises(TemplateError, match="damaged"):
        model.verify(templates[0][:5].ljust(len(templates[0]), filler), probes[0][0])


def test_a_saved_model_with_another_threshold_reads_the_same_templates(model, probes, templates, tmp_path):
    model.with_manifest(threshold=0.9).save(tmp_path / "strict.model")
    match = Model.load(tmp_path / "strict.model").verify(templates[0], probes[0][1])
    assert (match.score, match.accepted) == (model.verify(templates[0], probes[0][1]).score, False)


def test_threads_that_share_a_model_get_what_one_thread_does(model, templates):
    def score(placement):
        return model.verify(templates[0], model.encode(draw_hand(0, placement))).score

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(score, range(8))) == pytest.approx(list(map(score, range(8))), abs=1e-6)
