import json
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image

from tests.system.hands import hand

DIGITGATE = Path(sys.executable).with_name("digitgate")


def demo(*arguments):
    run = subprocess.run([DIGITGATE, "demo", *arguments], capture_output=True, text=True)
    assert "Traceback" not in run.stderr
    return run


def results(run):
    return [(line["outcome"], line["reason"], line["unlocked"]) for line in map(json.loads, run.stdout.splitlines())]


@pytest.fixture
def saved(tmp_path):
    def save(person, placement):
        path = tmp_path / f"é {person}-{placement}.png"
        Image.fromarray(hand(person, placement)).save(path)
        return path

    return save


def test_story_shows_a_grant_a_stranger_a_clone_a_forgery_and_a_retry():
    run = demo("--json")
    assert results(run) == [
        ("granted", "card", True),
        ("denied", "no-match", False),
        ("denied", "unknown-card", False),
        ("denied", "bad-card", False),
        ("retry", "fingers-missing", False),
        ("granted", "card", True),
    ]
    assert run.returncode == 0


@pytest.mark.parametrize(
    "options", [["--mode", "badge"], ["--mode", "fingers"], ["--mode", "card-only"], ["--model", "knuckle"]]
)
def test_story_plays_as_expected_in_every_mode_and_for_knuckles(options):
    run = demo(*options)
    assert (run.returncode, "GRANTED the relay pulsed" in run.stdout) == (0, True)


def test_each_try_stands_alone_even_after_strangers_and_an_unreadable_file(saved, tmp_path):
    (tmp_path / "empty.png").touch()
    tries = [*[saved(2, 0)] * 6, tmp_path / "empty.png", saved(1, 2), saved(1, 2)]
    run = demo("--json", "--enrol", saved(1, 0), *(part for file in tries for part in ("--try", file)))
    denied, granted = ("denied", "no-match", False), ("granted", "card", True)
    assert results(run) == [*[denied] * 6, ("retry", "unreadable", False), granted, granted]
    assert [json.loads(line)["file"] for line in run.stdout.splitlines()] == list(map(str, tries))
    assert (run.returncode, "empty.png" in run.stderr) == (1, True)


def test_unusable_enrolment_names_the_file_and_the_reason(saved, tmp_path):
    Image.new("L", (800, 800)).save(tmp_path / "dark.png")
    run = demo("--enrol", tmp_path / "dark.png", "--try", saved(1, 0))
    assert (run.returncode, run.stdout) == (1, "")
    assert "dark.png (no-hand)" in run.stderr
    assert demo("--try", saved(1, 0)).returncode == 2


@pytest.mark.parametrize("mode", ["card", "badge"])
def test_real_hand_opens_and_a_strangers_does_not(reference, mode):
    own, other = (sorted((reference / "data" / "coep" / person).glob("*.jpg")) for person in ("001", "002"))
    run = demo("--json", "--mode", mode, "--enrol", own[0], "--enrol", own[1], "--try", own[2], "--try", other[0])
    assert results(run) == [("granted", mode, True), ("denied", "no-match", False)]
