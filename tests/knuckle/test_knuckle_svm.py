from dataclasses import replace

import cv2
import numpy as np
import pytest

from digitgate import Model
from digitgate.biometrics.knuckle.fusion import FUSIONS
from digitgate.errors import DigitgateError
from digitgate_lab.knuckle.table import tables
from digitgate_lab.knuckle.training import train
from digitgate_sim.knuckles import draw_knuckle, empty_rest
from tests.knuckle.folders import drawn_folder

PEOPLE = 5


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    return drawn_folder(tmp_path_factory.mktemp("knuckles"), PEOPLE)


@pytest.fixture(scope="module")
def model(dataset):
    return Model.from_bytes(train(dataset).to_bytes())


def enrol(model, person):
    return model.enrol([model.encode(draw_knuckle(person, placement)) for placement in (10, 11)])


def test_a_trained_person_opens_for_their_own_template_alone(model):
    templates = [enrol(model, person) for person in range(PEOPLE)]
    scores = np.array([model.scores(templates, model.encode(draw_knuckle(person, 12))) for person in range(PEOPLE)])
    assert np.array_equal(scores >= model.threshold, np.eye(PEOPLE))
    assert np.array_equal(scores != 0, np.eye(PEOPLE))


def test_someone_absent_from_training_is_named_but_never_admitted(model):
    gallery = model.gallery({f"p{person}": enrol(model, person) for person in range(PEOPLE)})
    found = [gallery.identify(model.encode(draw_knuckle(stranger))) for stranger in range(100, 125)]
    assert all(match.score > 0 and not match.accepted for match in found)


def test_absent_people_whom_the_svms_give_one_name_do_not_open_for_each_other(model):
    probes = [model.encode(draw_knuckle(stranger)) for stranger in range(100, 112)]
    templates = [model.enrol([probe]) for probe in probes]
    scores = np.array([model.scores(templates, probe) for probe in probes])
    assert np.count_nonzero(scores) > len(probes)
    assert np.array_equal(scores >= model.threshold, np.eye(len(probes)))


def test_every_fusion_runs_at_a_door(model):
    for fusion in FUSIONS:
        other = model.with_manifest(geometry=model.manifest.geometry | {"fusion": fusion})
        probe = other.encode(draw_knuckle(2, 1))
        assert other.verify(other.enrol([other.encode(draw_knuckle(2, 0))]), probe).accepted


def test_the_same_scans_give_the_same_file(dataset, model):
    assert train(dataset).to_bytes() == model.to_bytes()


def test_another_recipe_is_another_pipeline(dataset, model):
    assert train(dataset, "vote").pipeline != model.pipeline


@pytest.mark.parametrize(
    ("name", "spoil"),
    [
        ("dct-support", lambda array: array[1:]),
        ("lbp-biases", lambda array: array * np.nan),
        ("lbp-firsts", lambda array: array + 1000),
        ("dct-firsts", lambda array: array.astype(float)),
    ],
)
def test_arrays_that_do_not_fit_together_are_refused(model, name, spoil):
    arrays = dict(model.parts.arrays) | {name: spoil(model.parts.arrays[name])}
    with pytest.raises(ValueError, match="do not fit together"):
        Model(replace(model.parts, arrays=arrays))


def test_training_needs_two_people_with_usable_pictures(tmp_path):
    dataset = drawn_folder(tmp_path, 2)
    for scan in dataset.people["p1"]:
        cv2.imwrite(str(scan.path), empty_rest())
    with pytest.raises(DigitgateError, match=r"(?s)too few people.*p1/0\.png"):
        train(dataset)


def test_table_one_has_the_papers_rows_in_both_protocols(dataset):
    first, fusions, readings = tables(dataset, 0, 2)
    assert {"PCA", "LDA", "ICA", "Gabor + LDA", "Gabor + PCA", "LBP", "DCT", "LGBP", "LBP + DCT"} < set(first.rows)
    assert all(stated.trials == 2 * PEOPLE and mixed.repeats == 2 for stated, mixed in first.rows.values())
    assert first.rows["LGBP"][0].percent >= 80
    assert list(fusions.rows) == list(FUSIONS)
    assert list(readings.rows.values())[-1][0].percent == 100


def test_the_papers_protocol_needs_a_second_visit(tmp_path):
    with pytest.raises(DigitgateError, match=r"give the visits in labels\.csv"):
        tables(drawn_folder(tmp_path, 3, visits=1), 0, 1)
