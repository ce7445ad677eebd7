"""Why a scan shows no usable row of fingers, in terms that a holder can act on."""

import cv2
import numpy as np

from digitgate.biometrics.arrays import Array
from digitgate.biometrics.locator.digits import POINTS, Digits
from digitgate.biometrics.locator.fingers import Row
from digitgate.biometrics.retry import Reason

BORDER = 1.0  # pixels
WIDEST_CUTS = 0.78, 0.95  # finger widths of outline that may lie on the border: of all fingers but one, and of that one


def leaves_the_glass(row: Row, shape: tuple[int, ...]) -> bool:
    cut = row.outline[_on_border(row.outline, shape)]
    places = (cut[:, None] - row.tips) / row.axes
    on_finger = (places.real < 0.7 * row.lengths) & (np.abs(places.imag) < 0.75 * row.widths)
    spacing = np.abs(np.diff(row.outline)).mean()
    return bool((np.sort(on_finger.sum(0) * spacing / row.widths)[-2:] > WIDEST_CUTS).any())


def fault_of(sightings: list[Digits], shape: tuple[int, ...]) -> Reason:
    """From the shapes of one attempt, the largest first."""
    if not sightings:
        return Reason.NO_HAND
    digits = sightings[0]
    if len(sightings) > 1 and _on_border(digits.outline, shape).any() and _is_stub(sightings[-1], shape):
        return Reason.OFF_THE_GLASS
    ends, widths, lengths = _beside_gaps(digits)
    if not len(ends):
        return Reason.FINGERS_TOGETHER if _notches(digits.outline) >= 2 else Reason.NO_HAND
    if _on_border(ends, shape, 3 * BORDER).any() or _is_cut_lengthwise(digits, ends, lengths.max(), shape):
        return Reason.OFF_THE_GLASS
    if widths.max() > 1.55 * widths.min():
        return Reason.FINGERS_TOGETHER
    if len(np.unique(digits.tips)) >= 4 and len(ends) >= 6 and lengths.min() < 0.6 * lengths.max():
        return Reason.NOT_FLAT
    sides = np.array([digits.outline.real, digits.outline.imag])
    borders = (sides.min(1) <= BORDER).sum() + (sides.max(1) >= np.array(shape[::-1]) - 1 - BORDER).sum()
    return Reason.OFF_THE_GLASS if borders > 1 else Reason.FINGERS_MISSING


def _beside_gaps(digits: Digits) -> tuple[Array, Array, Array]:
    """The end, width and length of the digit on each side of every deep, narrow gap."""
    tips = np.array([digits.tips, np.roll(digits.tips, -1)])
    sides = digits.at(tips) - digits.at(digits.valleys)
    spans = np.array([digits.valleys - tips[0], tips[1] - digits.valleys]) % POINTS
    openings = np.angle(sides[1] * sides[0].conj())  # negative round the far end of a wrist, which is no gap
    deep = (openings > 0) & (openings < 0.75) & (spans.min(0) > POINTS / 32)
    ends, _, widths = digits.fit(tips[:, deep], spans[:, deep])
    return ends.ravel(), widths.ravel(), np.abs(sides[:, deep]).ravel()


def _is_cut_lengthwise(digits: Digits, ends: Array, length: float, shape: tuple[int, ...]) -> bool:
    """Whether the outline meets the border near a fingertip, where neither wrist nor thumb would."""
    cut = digits.outline[_on_border(digits.outline, shape)]
    return bool((np.abs(cut[:, None] - ends) < 0.4 * length).any())


def _is_stub(digits: Digits, shape: tuple[int, ...]) -> bool:
    """A finger that comes in over the border, with its palm outside."""
    sides = cv2.minAreaRect(_points(digits.outline))[1]
    return max(sides) > 1.5 * min(sides) and bool(_on_border(digits.outline, shape).any())


def _notches(outline: Array) -> int:
    """The dips between the tips of closed fingers."""
    corners = cv2.approxPolyDP(_points(outline), 0.005 * np.abs(np.diff(outline)).sum(), True)[:, 0] @ (1, 1j)
    turns = np.angle((np.roll(corners, -1) - corners) * (corners - np.roll(corners, 1)).conj())
    count = int((turns < -0.9).sum())
    return count if count <= 5 else 0


def _points(outline: Array) -> Array:
    return outline.astype(np.complex64).view(np.float32).reshape(-1, 2)


def _on_border(points: Array, shape: tuple[int, ...], within: float = BORDER) -> Array:
    inside = np.minimum(
        np.minimum(points.real, shape[1] - 1 - points.real), np.minimum(points.imag, shape[0] - 1 - points.imag)
    )
    near: Array = inside <= within
    return near
