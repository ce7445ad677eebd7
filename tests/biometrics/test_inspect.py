import json

import numpy as np
from click.testing import CliRunner
from PIL import Image

from digitgate_admin.commands.inspect import inspect
from digitgate_admin.inspection import REGION, TIP, VALLEY
from digitgate_sim.hands import draw_hand


def inspected(scan, folder):
    Image.fromarray(scan).save(folder / "scan.png")
    result = CliRunner().invoke(inspect, [str(folder / "scan.png"), "-o", str(folder / "seen.png"), "--json"])
    pixels = np.asarray(Image.open(folder / "seen.png"))[..., ::-1]
    marks = [bool((np.abs(pixels - colour).max(2) < 30).any()) for colour in (REGION, TIP, VALLEY)]
    return result.exit_code, json.loads(result.stdout), marks


def test_a_hand_is_drawn_with_its_regions_tips_and_valleys(tmp_path):
    status, report, marks = inspected(draw_hand(1), tmp_path)
    assert (status, report["usable"], len(report["fingers"]), marks) == (0, True, 4, [True] * 3)


def test_a_poor_scan_is_drawn_too_and_its_reason_is_given(tmp_path):
    status, report, marks = inspected(draw_hand(1, fingers=3), tmp_path)
    assert (status, report["reason"], marks) == (1, "fingers-missing", [False] * 3)
