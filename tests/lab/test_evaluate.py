import json
import re
import shutil
from itertools import combinations

import pytest

from digitgate import Model
from digitgate_lab.rates import equal_error
from digitgate_sim.hands import empty_glass
from digitgate_sim.knuckles import draw_knuckle
from tests.lab.sites import DPI, hand, make_site, reported, run, save


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    return make_site(tmp_path_factory.mktemp("site"), 8, 3)


@pytest.fixture(scope="module")
def report(site, tmp_path_factory):
    folder = tmp_path_factory.mktemp("report") / "new"
    return folder, reported("evaluate", site, "--report", folder, "--repeats", 2, "--worst", 1)


def test_figures_are_those_of_verifying_each_pair_in_turn(tmp_path):
    def mislabelled(person, number):  # so that there are errors to count
        return hand(0, 9) if (person, number) == (1, 2) else hand(person, number)

    model, genuine, impostor = Model.load(), [], []
    scans = [(person, model.encode(mislabelled(person, number))) for person in range(4) for number in range(3)]
    for (owner, first), (other, second) in combinations(scans, 2):
        (genuine if owner == other else impostor).append(model.verify(model.enrol([first]), second).score)
    figures = reported("evaluate", make_site(tmp_path, 4, 3, mislabelled))
    assert figures["eer"] == pytest.approx(equal_error(genuine, impostor))
    assert figures["eer"] > 0
    assert figures["rank_1"] == 100 * 7 / 8
    assert (figures["false_accepts"]["count"], figures["false_accepts"]["trials"]) == (3, 54)
    assert (figures["false_rejects"]["count"], figures["false_rejects"]["trials"]) == (2, 12)


def test_a_refused_scan_is_named_and_counts_against_its_holder(tmp_path):
    save(make_site(tmp_path, 3, 3) / "p1/2.png", empty_glass(DPI))
    figures = reported("evaluate", tmp_path)
    later = figures["tables"][0]["rows"]["First visit enrols: holders rejected"][0]
    assert (figures["refused"]["count"], figures["false_rejects"]["count"]) == (1, 2)
    assert (later["count"], later["trials"]) == (1, 3)
    assert figures["rank_1"] == pytest.approx(100 * 5 / 6)
    assert any("no-hand" in note and "p1/2.png" in note for note in figures["notes"])


def test_the_report_is_one_page_with_its_figures_beside_it(report):
    folder, figures = report
    page = (folder / "report.html").read_text()
    assert json.loads((folder / "report.json").read_text()) == figures
    for part in "Table II:", "Table III:", "Eigen-images", "RD-Fisher-images", "(DET)", "(CMC)", "histograms", "worst":
        assert part in page
    assert set(re.findall(r'(?:src|href)="(.{14})', page)) == {"data:image/png"}
    assert {path.stat().st_mode & 0o777 for path in folder.iterdir()} == {0o600}


def test_the_papers_methods_identify_drawn_hands(report):
    fused = report[1]["papers"]["tables"][1]["rows"]["Fusion of all eight"]
    assert [(cell["mean"] > 80, cell["repeats"]) for cell in fused] == [(True, 2)] * 4


def test_the_same_seed_gives_the_same_figures(site, report):
    assert reported("evaluate", site, "--papers", "--repeats", 2) == report[1]


def test_a_knuckle_report_has_table_1(tmp_path):
    site = make_site(tmp_path / "site", 4, 4, draw_knuckle)
    reported("evaluate", site, "--model", "knuckle", "--report", tmp_path, "--repeats", 1)
    assert "Table I" in (tmp_path / "report.html").read_text()


def test_names_stay_text_and_a_small_set_still_gets_a_report(tmp_path):
    site = make_site(tmp_path / "site", 2, 2)
    (site / "labels.csv").unlink()
    shutil.move(site / "p0", site / "<i>x")
    (site / "<script>\x1b[2J").touch()
    result = run("evaluate", site, "--report", tmp_path, "--worst", 1)
    page = (tmp_path / "report.html").read_text()
    assert result.exit_code == 0
    assert "<script>\\x1b[2J" in result.stderr
    assert not re.search("<script|<i>", page)
    assert "&lt;i&gt;x" in page
    assert "too few people" in page


@pytest.mark.parametrize(("people", "scans"), [(1, 2), (3, 1)])
def test_too_few_people_is_said(tmp_path, people, scans):
    result = run("evaluate", make_site(tmp_path, people, scans))
    assert result.exit_code == 1
    assert "too few people" in result.stderr


def test_pictures_of_people_are_only_drawn_on_request(site, tmp_path):
    assert run("evaluate", site, "--worst", 3).exit_code == 2
    assert run("evaluate", site, "--report", tmp_path, "--no-papers").exit_code == 0
    assert (tmp_path / "report.html").read_text().count("<img") == 4
