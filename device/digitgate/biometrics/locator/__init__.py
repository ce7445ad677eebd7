"""Finding four fingers in a scan: a window or a whole hand, either hand, at any rotation and resolution."""

from collections.abc import Iterator

import numpy as np

from digitgate.biometrics.arrays import Array, Grey
from digitgate.biometrics.hand import Finger, Hand
from digitgate.biometrics.locator.digits import Digits, find_digits
from digitgate.biometrics.locator.fingers import Row, best_row
from digitgate.biometrics.locator.silhouette import Silhouettes
from digitgate.biometrics.pyramid import Level, Pyramid
from digitgate.biometrics.retry import Reason, Retry

REVISION = "1"
SIDE = 320  # pixels, at least, along the image that is outlined
ATTEMPTS = ((0.3, 0.7), (0.3, 0.85), (0.45, 0.8), (0.18, 0.7), (0.18, 0.4), (0.6, 0.85), (0.1, 0.6), (0.4, 0.92))
"""Levels and seams for `Silhouettes.outlines`, the likeliest first."""
SURE = 0.02  # oddness that ends the search
ODDEST = 0.6


def locate_hand(scan: Grey) -> Hand:
    """Raises Retry."""
    return locate_in(Pyramid(scan))


def locate_in(pyramid: Pyramid) -> Hand:
    best: tuple[Row, Level, bool] | None = None
    seen = []
    for digits, level, on_white in _sightings(pyramid):
        seen.append(digits)
        row = best_row(digits)
        if row and (best is None or row.oddness < best[0].oddness):
            best = row, level, on_white
            if row.oddness <= SURE:
                break
    if best is None or best[0].oddness > ODDEST:
        raise Retry(Reason.NO_HAND)
    return _hand(*best)


def _sightings(pyramid: Pyramid) -> Iterator[tuple[Digits, Level, bool]]:
    level = pyramid.showing(max(pyramid.shape), SIDE)
    for on_white in (False, True):
        silhouettes = Silhouettes(level.image, on_white)
        for attempt in ATTEMPTS:
            for shape in silhouettes.outlines(*attempt):
                if digits := find_digits(shape):
                    yield digits, level, on_white


def _hand(row: Row, level: Level, on_white: bool) -> Hand:
    tips, axes = level.to_scan(_xy(row.tips)), _xy(row.axes)
    lengths, widths = (level.step * row.lengths).tolist(), (level.step * row.widths).tolist()
    fingers = tuple(map(Finger, tips, axes, lengths, widths))
    return Hand(level.to_scan(_xy(row.outline)), fingers, level.to_scan(_xy(row.valleys)), on_white)


def _xy(points: Array) -> Array:
    return np.ascontiguousarray(points).view(np.float64).reshape(-1, 2)
