import json
import shutil

import numpy as np
import pytest

from digitgate import Model
from digitgate.card.record import TEMPLATE_BYTES
from digitgate_lab.calibration import calibrate
from digitgate_lab.folder import read_folder
from digitgate_lab.rates import upper_bound
from digitgate_sim.knuckles import draw_knuckle
from tests.lab.sites import hand, make_site, reported, run, save

PEOPLE = 32


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    return make_site(tmp_path_factory.mktemp("site"), PEOPLE, 3)


@pytest.fixture(scope="module")
def dataset(site):
    return read_folder(site)


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    return make_site(tmp_path_factory.mktemp("small"), 6, 2)


@pytest.fixture(scope="module")
def trained(site, tmp_path_factory):
    file = tmp_path_factory.mktemp("model") / "site.model"
    return file, reported("calibrate", site, "--method", "rd-lda", "-o", file)


@pytest.mark.parametrize("method", ["pca", "mdf", "rd-lda"])
def test_a_trained_model_tells_apart_people_it_never_saw(dataset, method):
    model = Model.from_bytes(calibrate(dataset, method, 1e-4, seed=0)[0].to_bytes())
    probes = [[model.encode(hand(person, number)) for number in range(3)] for person in range(100, 108)]
    templates = [model.enrol(own[:2]) for own in probes]
    accepted = np.array([[model.verify(template, own[2]).accepted for template in templates] for own in probes])
    assert accepted.sum() == accepted.trace() >= 5
    assert len(templates[0]) <= TEMPLATE_BYTES


def test_the_file_records_what_the_held_out_people_showed(trained, dataset):
    file, summary = trained
    manifest = Model.load(file).manifest
    learned = {scan.subject for scan in dataset.scans if scan.digest in manifest.trained_on}
    assert (len(learned), manifest.evidence.people, manifest.evidence.pairs) == (16, 16, 120)
    assert manifest.evidence.bound == pytest.approx(upper_bound(0, 120))
    assert manifest.evidence.extrapolated
    assert (manifest.false_accept_rate, manifest.threshold) == (1e-4, summary["threshold"])
    assert manifest.search_threshold(1000) > manifest.threshold
    assert "too few to show 1 in 10,000: it would take 492 people" in " ".join(summary["statements"])


def test_an_evaluation_sets_apart_the_people_absent_from_training(site, trained):
    (table,) = reported("evaluate", site, "--model", trained[0])["tables"]
    assert table["columns"] == ["Everyone", "Absent from training"]
    assert [rate["trials"] for rate in table["rows"]["All pairs: holders rejected"]] == [96, 48]


def test_an_rd_lda_model_grants_and_denies_at_the_demo_door(trained, tmp_path):
    scans = {"first": hand(100), "second": hand(100, 1), "holder": hand(100, 2), "stranger": hand(101)}
    for name, scan in scans.items():
        save(tmp_path / f"{name}.png", scan)
    first, second, holder, stranger = (tmp_path / f"{name}.png" for name in scans)
    enrol, tries = ("--enrol", first, "--enrol", second), ("--try", holder, "--try", stranger)
    lines = map(json.loads, run("demo", "--model", trained[0], *enrol, *tries, "--json").stdout.splitlines())
    assert [(line["outcome"], line["unlocked"]) for line in lines] == [("granted", True), ("denied", False)]


def test_the_same_seed_gives_the_same_file_and_each_option_another(small, tmp_path):
    def made(*options):
        assert run("calibrate", small, "--method", "mdf", "-o", tmp_path / "m", *options).exit_code == 0
        return (tmp_path / "m").read_bytes()

    others = ("--seed", 1), ("--light", "histogram"), ("--digitprint-width", "L/2.3"), ("--far", "1%")
    assert made() == made("--seed", 0, "--far", "0.01%")
    assert len({made(), *(made(*options) for options in others)}) == 1 + len(others)


def test_only_proof_lowers_a_built_in_threshold_and_cards_stay_valid(dataset):
    built_in = Model.load()
    unproven, proven = (calibrate(dataset, "crease", rate, seed=0)[0] for rate in (1e-4, 1e-2))
    assert proven.threshold < built_in.threshold <= unproven.threshold
    assert proven.manifest.evidence.bound <= 1e-2
    assert not proven.manifest.evidence.extrapolated
    assert proven.pipeline == unproven.pipeline == built_in.pipeline


@pytest.mark.parametrize("method", [["knuckle"], ["dct-lbp-svm", "--fusion", "product/gaussian"]])
def test_a_knuckle_model_admits_everybody_in_the_folder_and_no_stranger(tmp_path, method):
    reported("calibrate", make_site(tmp_path / "site", 6, 3, draw_knuckle), "--method", *method, "-o", tmp_path / "m")
    model = Model.load(tmp_path / "m")
    assert model.manifest.geometry.get("fusion") == (method[-1] if method[1:] else None)
    for person in range(6):
        template = model.enrol([model.encode(draw_knuckle(person, number)) for number in range(3)])
        assert model.verify(template, model.encode(draw_knuckle(person, 3))).accepted
        assert not model.verify(template, model.encode(draw_knuckle(100 + person))).accepted


def test_one_person_filed_twice_is_named_and_cannot_lower_the_threshold(small, tmp_path):
    site = shutil.copytree(small, tmp_path / "site")
    for number in range(2):
        save(site / f"p5/{number}.png", hand(0, 5 + number))
    summary = reported("calibrate", site, "--method", "crease", "-o", tmp_path / "m")
    assert summary["threshold"] > Model.load().threshold
    assert [note for note in summary["notes"] if "check the labels" in note and "p0/" in note and "p5/" in note]


@pytest.mark.parametrize(("method", "people", "scans"), [("rd-lda", 5, 2), ("pca", 6, 1), ("crease", 1, 2)])
def test_too_few_people_is_said_and_an_older_file_is_kept(tmp_path, method, people, scans):
    (tmp_path / "m").write_text("older")
    result = run("calibrate", make_site(tmp_path / "site", people, scans), "--method", method, "-o", tmp_path / "m")
    assert (result.exit_code, (tmp_path / "m").read_text()) == (1, "older")
    assert "too few people" in result.stderr


def test_scans_that_are_no_hands_are_named(tmp_path):
    result = run("calibrate", make_site(tmp_path, 6, 2, draw_knuckle), "--method", "pca", "-o", tmp_path / "m")
    assert result.exit_code == 1
    assert "refused" in result.stderr
    assert ".png" in result.stderr


@pytest.mark.parametrize(
    "options",
    [
        ("--far", "0"),
        ("--far", "1"),
        ("--far", "nan"),
        ("--far", "1/0"),
        ("--light", "histogram"),
        ("--fusion", "vote"),
        ("--method", "dct-lbp-svm", "--fusion", "mean"),
    ],
)
def test_misuse_exits_2(small, tmp_path, options):
    assert run("calibrate", small, "--method", "crease", "-o", tmp_path / "m", *options).exit_code == 2
