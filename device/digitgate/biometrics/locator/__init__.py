"""Finding four fingers in a scan: a window or a whole hand, either hand, at any rotation and resolution."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from digitgate.biometrics.arrays import Array, Grey
from digitgate.biometrics.hand import Finger, Hand
from digitgate.biometrics.locator.digits import Digits, find_digits
from digitgate.biometrics.locator.faults import fault_of, leaves_the_glass
from digitgate.biometrics.locator.fingers import Row, best_row
from digitgate.biometrics.locator.silhouette import Attempt, Silhouettes
from digitgate.biometrics.pyramid import Level, Pyramid
from digitgate.biometrics.retry import Reason, Retry

REVISION = "1"
SIDE = 320  # pixels, at least, along the image that is outlined
ATTEMPTS = (
    Attempt(0.3, 0.7),
    Attempt(0.35, 0.85, combed=True),
    Attempt(0.45, 0.8),
    Attempt(0.18, 0.7, combed=True),
    Attempt(0.3, 0.85),
    Attempt(0.5, 0.93, combed=True),
    Attempt(0.18, 0.4),
    Attempt(0.62, 0.8),
    Attempt(0.1, 0.6),
)
SHADOWED = Attempt(0.6, 0.7)  # first under a white lid, where shadow fills the narrow end of each gap
SURE, ODDEST = 0.02, 0.4  # the oddness that ends the search, and the most that is still a hand
FAINTEST = 22  # grey levels between fingers and glass; the print that a hand leaves behind is fainter
DAYLIGHT = 55  # grey levels across the glass: with more, the light is the likeliest reason for a missed finger


@dataclass(frozen=True, eq=False)
class _Sighting:
    level: Level
    silhouettes: Silhouettes
    shapes: list[Digits]


def locate_hand(scan: Grey) -> Hand:
    """Raises Retry."""
    return locate_in(Pyramid(scan))


def locate_in(pyramid: Pyramid) -> Hand:
    sightings: list[_Sighting] = []
    rows: list[tuple[Row, _Sighting]] = []
    for sighting in _sightings(pyramid):
        sightings.append(sighting)
        rows += [(row, sighting) for row in map(best_row, sighting.shapes) if row and row.oddness <= ODDEST]
        if any(row.oddness <= SURE for row, _ in rows):
            break
    if not rows:
        plainest = sightings[0]
        if plainest.silhouettes.contrast < FAINTEST:
            raise Retry(Reason.NO_HAND)
        fault = fault_of(plainest.shapes, plainest.level.image.shape)
        raise Retry(Reason.GLARE if fault != Reason.NO_HAND and plainest.silhouettes.daylight > DAYLIGHT else fault)
    row, sighting = min(rows, key=lambda found: found[0].oddness)
    if sighting.silhouettes.contrast_at(row.tips + row.axes * row.lengths * np.c_[[0.2, 0.5, 0.8]]) < FAINTEST:
        raise Retry(Reason.TOO_DARK)
    if leaves_the_glass(row, sighting.level.image.shape):
        raise Retry(Reason.OFF_THE_GLASS)
    return _hand(row, sighting.level, sighting.silhouettes.on_white)


def _sightings(pyramid: Pyramid) -> Iterator[_Sighting]:
    """Ways to see the scan, the likeliest first."""
    usual, finer = (pyramid.showing(max(pyramid.shape), side) for side in (SIDE, 2 * SIDE))
    coarse = pyramid.levels[-1].image
    rim = np.sort(np.concatenate([coarse[0], coarse[-1], coarse[:, 0], coarse[:, -1]]))
    white = bool(rim[len(rim) // 2] > max(cv2.mean(coarse)[0], 110))
    ways = [(usual, white, ATTEMPTS), (usual, not white, ATTEMPTS[:3])]
    ways += [(finer, white, ATTEMPTS[:3])] * (finer is not usual)
    for level, on_white, attempts in ways:
        silhouettes = Silhouettes(level.image, on_white)
        for attempt in (SHADOWED,) * on_white + attempts:
            yield _Sighting(level, silhouettes, list(filter(None, map(find_digits, silhouettes.shapes(attempt)))))


def _hand(row: Row, level: Level, on_white: bool) -> Hand:
    tips, axes = level.to_scan(_xy(row.tips)), _xy(row.axes)
    lengths, widths = (level.step * row.lengths).tolist(), (level.step * row.widths).tolist()
    fingers = tuple(map(Finger, tips, axes, lengths, widths))
    return Hand(level.to_scan(_xy(row.outline)), fingers, level.to_scan(_xy(row.valleys)), on_white)


def _xy(points: Array) -> Array:
    return np.ascontiguousarray(points).view(np.float64).reshape(-1, 2)
