"""Each finger's own centre line and width, which a silhouette gives only roughly."""

from dataclasses import dataclass

import cv2
import numpy as np

from digitgate.biometrics.arrays import Array, Floats
from digitgate.biometrics.hand import Hand
from digitgate.biometrics.pyramid import Level

STATIONS = np.linspace(0.1, 0.88, 20, dtype=np.float32)  # finger lengths from the tip
SAMPLES = 3  # rows averaged at each station
STEP = 0.005  # finger lengths between the offsets tried
OFFSETS = (np.arange(48, dtype=np.float32) + 1) * STEP
PULL = 0.35  # toward the silhouette's width
BEND = 0.06  # the cost of one step sideways, against an edge of strength 1

_ALONG = np.linspace(STATIONS[0] - 0.014, STATIONS[-1] + 0.014, len(STATIONS) * SAMPLES, dtype=np.float32)
_ACROSS = np.arange(-len(OFFSETS) - 1, len(OFFSETS) + 2, dtype=np.float32) * STEP
_CUBIC = np.vander(STATIONS - 0.5, 4, increasing=True).astype(np.float64)
# Both edges at once: centre - half width, then centre + half width.
_DESIGN = np.block([[_CUBIC, -_CUBIC[:, :2]], [_CUBIC, _CUBIC[:, :2]]])


@dataclass(frozen=True, eq=False)
class Edges:
    """Polynomials in finger lengths from the middle of each finger, lowest power first."""

    centres: Array
    half_widths: Array

    def at(self, along: Floats) -> tuple[Array, Array]:
        powers = np.vander(np.clip(along, 0.05, 0.95) - 0.5, 4, increasing=True).T
        return self.centres @ powers, self.half_widths @ powers[:2]


def trace_edges(level: Level, hand: Hand) -> Edges:
    falls = _outward_falls(level, hand)
    expected = np.array([finger.width / finger.length / 2 for finger in hand.fingers], np.float32)
    falls -= PULL * (OFFSETS / expected[:, None, None] - 1) ** 2
    offsets = _best_paths(falls.reshape(len(STATIONS), -1, len(OFFSETS))).reshape(len(STATIONS), -1, 2)
    fit = _robust_fit((offsets * (-1, 1)).transpose(1, 2, 0).reshape(len(hand.fingers), -1))
    return Edges(fit[:, :4], fit[:, 4:])


def _outward_falls(level: Level, hand: Hand) -> Array:
    """How sharply skin ends, by station, finger, side and offset."""
    patches = []
    for finger in hand.fingers:
        along, across = finger.axis * finger.length / level.step, finger.across * finger.length / level.step
        corner = level.from_scan(finger.tip) + along * _ALONG[0] + across * _ACROSS[0]
        warp = np.array([across * STEP, along * (_ALONG[1] - _ALONG[0]), corner]).T
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        size = len(_ACROSS), len(_ALONG)
        patches.append(cv2.warpAffine(level.image, warp, size, flags=flags, borderMode=cv2.BORDER_REPLICATE))
    sums = np.hstack(patches).astype(np.float32).reshape(len(STATIONS), SAMPLES, -1).sum(1)
    rows = cv2.GaussianBlur(sums, (5, 1), 1).reshape(len(STATIONS), len(patches), -1)
    middle = len(OFFSETS) + 1
    sides = np.stack([rows[..., middle::-1], rows[..., middle:]], 2)
    falls = (sides[..., :-2] - sides[..., 2:]) * (-1 if hand.on_white else 1)
    shares: Array = falls / (falls.max(3).mean(0)[..., None] + 1e-3).clip(1)
    return shares.clip(0, 1.3)


def _best_paths(gains: Array) -> Array:
    """The offsets of the best smooth path down each edge: where the best ways from both ends meet."""
    edges = gains.shape[1]
    totals = np.concatenate([gains, gains[::-1]], 1)
    neighbours = np.ones((1, 3), np.uint8)
    for station in range(1, len(totals)):
        near = cv2.dilate(totals[station - 1], neighbours) - BEND
        far = cv2.dilate(near, neighbours) - 2 * BEND
        totals[station] += np.maximum(np.maximum(near, far), totals[station - 1])
    best = (totals[:, :edges] + totals[::-1, edges:] - gains).argmax(2).clip(1, len(OFFSETS) - 2)
    before, peak, after = np.take_along_axis(gains, best[..., None] + (-1, 0, 1), 2).transpose(2, 0, 1)
    between = (after - before) / np.maximum(2 * (2 * peak - before - after), 1e-3)
    offsets: Array = OFFSETS[best] + STEP * between.clip(-0.5, 0.5)
    return offsets


def _robust_fit(offsets: Array) -> Array:
    weights = np.ones_like(offsets)
    for _ in range(3):
        weighted = _DESIGN.T * weights[:, None]
        fit: Array = np.linalg.solve(weighted @ _DESIGN, weighted @ offsets[..., None])[..., 0]
        weights = 1 / (1 + ((offsets - fit @ _DESIGN.T) / (1.5 * STEP)) ** 2)
    return fit
