import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from digitgate import Retry
from digitgate.biometrics.glass import is_dirty
from digitgate.biometrics.locator import locate_hand
from digitgate.errors import DigitgateError
from digitgate_sim.hands import GLASS, draw_hand, empty_glass
from digitgate_sim.skin import fingers_of
from digitgate_sim.wear import worn


def turned(scan, degrees):
    side = int(np.hypot(*scan.shape))
    turn = cv2.getRotationMatrix2D((scan.shape[1] / 2, scan.shape[0] / 2), degrees, 1)
    turn[:, 2] += (side - scan.shape[1]) / 2, (side - scan.shape[0]) / 2
    return cv2.warpAffine(scan, turn, (side, side), borderValue=GLASS), turn


def reason(model, scan):
    with pytest.raises(Retry) as raised:
        model.encode(scan)
    assert str(raised.value) == raised.value.reason.advice
    return raised.value.reason


@pytest.mark.parametrize("dpi", [60, 150, 600])
def test_fingers_are_found_in_order_and_as_wide_as_they_were_drawn(dpi):
    hand = locate_hand(draw_hand(3, 0, dpi))
    assert np.all(np.diff([finger.tip[0] for finger in hand.fingers]) > 0)
    widths = [25.4 * finger.width / dpi for finger in hand.fingers]
    assert widths == pytest.approx([0.93 * finger.width for finger in fingers_of(3)], rel=0.1)


@pytest.mark.parametrize("degrees", [23, 90, 137, 180, 290])
def test_fingertips_turn_with_the_scan(degrees):
    upright = draw_hand(4, 1)
    scan, turn = turned(upright, degrees)
    expected = [turn @ [*finger.tip, 1] for finger in locate_hand(upright).fingers]
    assert np.abs(np.array([finger.tip for finger in locate_hand(scan).fingers]) - expected).max() < 8


def test_a_mirrored_hand_is_found_and_is_another_hand(model):
    scan = draw_hand(5, 0)
    assert not model.verify(model.enrol([model.encode(scan)]), model.encode(scan[:, ::-1])).accepted


@pytest.mark.parametrize("retake", [draw_hand(5, 1, lid=240), draw_hand(5, 1, 60), turned(draw_hand(5, 1), 200)[0]])
def test_lid_resolution_and_rotation_do_not_change_who_it_is(model, retake):
    assert model.verify(model.enrol([model.encode(draw_hand(5, 0))]), model.encode(retake)).accepted


def paper():
    sheet = cv2.rectangle(empty_glass(), (120, 90), (760, 860), 235, -1)
    for row in range(150, 800, 40):
        cv2.putText(sheet, "a sheet of paper, with print", (150, row), cv2.FONT_HERSHEY_SIMPLEX, 1, 30, 2)
    return sheet


@pytest.mark.parametrize(
    ("scan", "expected"),
    [
        (empty_glass(), "no-hand"),
        (empty_glass(lid=240), "no-hand"),
        (np.zeros((1, 1), np.uint8), "no-hand"),
        (np.zeros((0, 0), np.uint8), "no-hand"),
        (np.zeros((3, 100_000), np.uint8), "no-hand"),
        (paper(), "no-hand"),
        (draw_hand(1, fingers=3), "fingers-missing"),
        (draw_hand(1, together=True), "fingers-together"),
        (draw_hand(1)[:, 330:], "off-the-glass"),
        (draw_hand(1)[330:], "off-the-glass"),
        (draw_hand(1) // 9, "too-dark"),
        (np.where(draw_hand(1) > 70, 200, 0).astype(np.uint8), "no-detail"),
        (worn(draw_hand(1), "out of focus and noisy"), "blurred"),
        (worn(draw_hand(1), "long smear"), "blurred"),
        (worn(draw_hand(1), "blinding glare"), "glare"),
        (worn(draw_hand(1), "curled fingers"), "not-flat"),
        (worn(draw_hand(1), "thick film"), "no-detail"),
    ],
)
def test_a_scan_too_poor_to_judge_is_a_retry_with_its_reason(model, scan, expected):
    assert reason(model, scan) == expected


@settings(max_examples=60)
@given(st.integers(0, 2**32), st.integers(1, 700), st.integers(1, 700), st.integers(1, 40))
def test_random_blotches_are_never_a_hand_and_never_a_crash(model, seed, rows, columns, cells):
    blotches = np.random.default_rng(seed).integers(0, 256, (cells, cells), np.uint8)
    reason(model, cv2.resize(blotches, (columns, rows), interpolation=cv2.INTER_CUBIC))


@pytest.mark.parametrize(
    "image", [np.zeros((9, 9, 3), np.uint8), np.zeros((9, 9)), [[0]], np.broadcast_to(np.uint8(0), (10_001, 10_000))]
)
def test_what_is_no_scan_is_an_error_and_not_a_retry(model, image):
    with pytest.raises(DigitgateError, match=r"2-D uint8|megapixels") as raised:
        model.encode(image)
    assert not isinstance(raised.value, Retry)


def test_smudges_make_the_glass_dirty_and_daylight_does_not():
    glass = empty_glass()
    assert not is_dirty(glass + np.linspace(0, 90, glass.shape[1]).astype(np.uint8))
    for x, y in np.random.default_rng(0).integers(100, 800, (20, 2)):
        cv2.circle(glass, (x, y), 18, 60, -1)
    assert is_dirty(glass)
