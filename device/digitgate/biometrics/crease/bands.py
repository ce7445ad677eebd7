"""Removing straight bands, which flicker and a streaked sensor lay over every hand alike.

A band runs on from one finger to the next, and a crease does not.
"""

from collections.abc import Iterator

import cv2
import numpy as np

from digitgate.biometrics.arrays import Array, Floats
from digitgate.biometrics.crease.features import evened
from digitgate.biometrics.crease.strips import FINGERS, Strips

SIDE = 192  # pixels of the square whose spectrum is searched
DIRECTIONS = 180
FREQUENCIES = np.arange(7, 48)  # cycles across that square
SUSPECT = 1.8  # a direction's power over its neighbours'
SHARED = 0.04  # correlation between fingers along a direction, above which it is banded
MOST_DIRECTIONS = 3

_TURNS = np.pi * np.arange(DIRECTIONS) / DIRECTIONS
_RAY_X, _RAY_Y = ((np.outer(part(_TURNS), FREQUENCIES) % SIDE).astype(np.float32) for part in (np.cos, np.sin))
_AROUND = (np.arange(DIRECTIONS)[:, None] + np.arange(-12, 13, 2)) % DIRECTIONS


def without_bands(detail: Floats, strips: Strips) -> Floats:
    for suspect in _suspects(strips):
        even = evened(detail)
        turn = suspect
        for step in np.radians([1.0, 0.25]):
            shared, turn = max((_shared(even, strips, t), t) for t in turn + step * np.arange(-2, 3))
        if shared > SHARED:
            detail = _levelled(detail, _lines(strips, turn))
    return detail


def _suspects(strips: Strips) -> Iterator[float]:
    """Directions across possible bands, in radians: each is a ray in the spectrum of the scan's fine grain."""
    centre = float(strips.x[:, ::8, 0].mean()), float(strips.y[:, ::8, 0].mean())
    patch = cv2.getRectSubPix(strips.level.image, (SIDE, SIDE), centre, patchType=cv2.CV_32F)
    grain = np.clip(cv2.blur(patch, (2, 2)) - cv2.blur(patch, (10, 10)), -2, 2)
    spectrum = cv2.dft(grain, flags=cv2.DFT_COMPLEX_OUTPUT)
    rays = cv2.remap(
        np.abs(spectrum.view(np.complex64)[..., 0]), _RAY_X, _RAY_Y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP
    )
    power = rays**2 @ FREQUENCIES
    prominence = power / (np.sort(power[_AROUND])[:, _AROUND.shape[1] // 2] + 1e-9)
    lengthwise = np.arctan2(strips.y[:, -1, 0] - strips.y[:, 0, 0], strips.x[:, -1, 0] - strips.x[:, 0, 0])
    prominence[np.abs(np.cos(_TURNS[:, None] - lengthwise)).min(1) < 0.2] = 0  # the fingers' own edges
    for _ in range(MOST_DIRECTIONS):
        best = int(prominence.argmax())
        if prominence[best] < SUSPECT:
            return
        yield float(_TURNS[best])
        prominence[(best + np.arange(-6, 7)) % DIRECTIONS] = 0


def _lines(strips: Strips, turn: float) -> Array:
    """Which band each sample lies on, in half pixels."""
    distance = strips.x * np.float32(2 * np.cos(turn)) + strips.y * np.float32(2 * np.sin(turn))
    lines: Array = (distance - distance.min()).astype(np.intp)
    return lines


def _shared(even: Floats, strips: Strips, turn: float) -> float:
    lines = _lines(strips, turn) // 2
    count = int(lines.max()) + 1
    keys = (lines + count * np.arange(FINGERS)[:, None, None]).ravel()
    sums, sizes = (np.bincount(keys, weights, FINGERS * count).reshape(FINGERS, -1) for weights in (even.ravel(), None))
    products, pairs = ((values.sum(0) ** 2).sum() - (values**2).sum() for values in (sums, sizes))
    return float(products / max(pairs, sizes.sum() * 8))


def _levelled(detail: Floats, lines: Array) -> Floats:
    """Each band's robust mean removed, so that one finger's crease is not printed on the others."""
    weights = np.ones_like(detail)
    for _ in range(3):
        means = np.bincount(lines.ravel(), (weights * detail).ravel()) / (
            np.bincount(lines.ravel(), weights.ravel()) + 1e-6
        )
        rest: Floats = detail - means.astype(np.float32)[lines]
        weights = 1 / (1 + (rest / (2 * np.median(np.abs(rest)) + 1e-6)) ** 2)
    return rest
