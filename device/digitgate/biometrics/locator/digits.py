"""Fingertips, valleys and axes along an outline. Points here are complex numbers, x + iy."""

from dataclasses import dataclass

import cv2
import numpy as np

from digitgate.biometrics.arrays import Array

POINTS = 1024  # evenly spaced along an outline
ARM = 2.4  # times area over perimeter, which makes it about two finger widths
SHARPNESS = 0.66  # a right angle has 0.71, and a needle 1
MOST_TIPS = 16
_PAIRS = np.linspace(0.2, 0.8, 12)  # of the way from a tip to its nearer valley


@dataclass(frozen=True, eq=False)
class Digits:
    """Whatever sticks out of a shape, clockwise: fingers, a thumb, the corner of a wrist."""

    outline: Array
    tips: Array
    """Places on the outline, as are the valleys."""
    valleys: Array
    """Each lies between its digit and the next."""

    def at(self, places: Array) -> Array:
        return self.outline.take(places, mode="wrap")

    def fit(self, tips: Array, spans: Array) -> tuple[Array, Array, Array]:
        """The end, axis and width of each digit, from pairs of points up to `spans` places from its tip."""
        tips, steps = tips[..., None], (spans[..., None] * _PAIRS).astype(int)
        left, right = self.at(tips - steps), self.at(tips + steps)
        middles = (left + right) / 2
        axes = (middles * (_PAIRS - _PAIRS.mean())).sum(-1, keepdims=True) + 1e-9
        axes /= np.abs(axes)
        widths = np.sort(((left - right) / axes).imag)[..., len(_PAIRS) // 2]
        anchors = middles.mean(-1, keepdims=True)
        heights = ((self.at(tips + np.arange(-10, 11)) - anchors) / axes).real.min(-1, keepdims=True)
        return (anchors + heights * axes)[..., 0], axes[..., 0], np.maximum(widths, 1)


def find_digits(shape: Array) -> Digits | None:
    outline = _evenly_spaced(shape)
    tips = _tips(outline, ARM * POINTS * cv2.contourArea(shape) / cv2.arcLength(shape, True) ** 2)
    if not 1 <= len(tips) <= MOST_TIPS:
        return None
    twice = np.concatenate([outline, outline])
    valleys = [a + _valley(twice[a : b + 1]) for a, b in zip(tips, [*tips[1:], tips[0] + POINTS], strict=True)]
    return Digits(outline, np.array(tips), np.array(valleys))


def _evenly_spaced(shape: Array) -> Array:
    corners = shape[:, 0] + 1j * shape[:, 1]
    corners = np.append(corners, corners[0])
    walked = np.append(0, np.abs(np.diff(corners)).cumsum())
    points = np.interp(np.arange(-2, POINTS + 2) * (walked[-1] / POINTS) % walked[-1], walked, corners)
    return np.convolve(points, np.array([1, 2, 3, 2, 1]) / 9, "valid")


def _tips(outline: Array, arm: float) -> list[int]:
    """Where the outline folds back on itself, judged `arm` points to either side."""
    arm = min(max(round(arm), 8), POINTS // 12)
    ring = np.concatenate([outline[-2 * arm :], outline, outline[: 2 * arm]])
    before, here, after = ring[: -2 * arm], ring[arm:-arm], ring[2 * arm :]
    bulge = here - (before + after) / 2
    sharpness = np.copysign(np.abs(bulge), ((after - before) * bulge.conj()).imag)
    sharpness += 1e-9 * (np.arange(-arm, POINTS + arm) % POINTS)  # no ties
    highest = cv2.dilate(sharpness[None], np.ones((1, 2 * arm + 1), np.uint8))[0]
    least = SHARPNESS * arm * np.abs(np.diff(outline)).mean()
    peaks: list[int] = np.flatnonzero(((sharpness == highest) & (sharpness > least))[arm:-arm]).tolist()
    return peaks


def _valley(between: Array) -> int:
    return int((np.abs(between - between[0]) + np.abs(between - between[-1])).argmax())
