"""Folders of drawn scans, and the command run on them."""

import json

from click.testing import CliRunner
from PIL import Image

from digitgate_admin.main import main
from digitgate_sim.hands import draw_hand

DPI = 100


def hand(person, placement=0):
    return draw_hand(person, placement, DPI)


def save(path, image):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(image).save(path, compress_level=1)


def make_site(folder, people, scans, draw=hand):
    """Each person's last scan is from a second visit."""
    rows = ["file,subject,visit"]
    for person in range(people):
        for number in range(scans):
            save(folder / f"p{person}/{number}.png", draw(person, number))
            rows.append(f"p{person}/{number}.png,p{person},{1 + (number == scans - 1)}")
    (folder / "labels.csv").write_text("\n".join(rows) + "\n")
    return folder


def run(*arguments):
    return CliRunner().invoke(main, [str(argument) for argument in arguments], catch_exceptions=False)


def reported(*arguments):
    result = run(*arguments, "--json")
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)
