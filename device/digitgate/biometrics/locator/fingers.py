"""Choosing the four digits in a row that look most like fingers."""

from dataclasses import dataclass

import numpy as np

from digitgate.biometrics.arrays import Array
from digitgate.biometrics.locator.digits import POINTS, Digits


@dataclass(frozen=True, eq=False)
class Row:
    outline: Array
    tips: Array
    axes: Array
    lengths: Array
    widths: Array
    valleys: Array
    oddness: float
    """How far the row is outside the proportions of a flat, spread hand; 0 within them."""


def best_row(digits: Digits) -> Row | None:
    count = len(digits.tips)
    if count < 4:
        return None
    rows = (np.arange(count)[:, None] + np.arange(4)) % count
    places, dips = digits.tips[rows], digits.valleys[rows[:, :3]]
    up, down = (places[:, 1:] - dips) % POINTS, (dips - places[:, :3]) % POINTS
    spans = np.concatenate([down[:, :1], np.minimum(up[:, :2], down[:, 1:]), up[:, 2:]], 1)
    tips, axes, widths = digits.fit(places, spans)
    valleys = digits.at(dips)
    before = ((valleys[:, [0, 0, 1, 2]] - tips) / axes).real
    after = ((valleys[:, [0, 1, 2, 2]] - tips) / axes).real
    lengths = np.maximum((before + after) / 2, 1)
    longest, width = lengths.max(1, keepdims=True), np.sort(widths)[:, 1:3].mean(1, keepdims=True)
    excesses = [
        np.abs(valleys[:, 1:] - valleys[:, :-1]) / width - 2.05,
        np.abs(np.angle(axes[:, 1:] / axes[:, :-1])) - 0.7,
        (2.7 - lengths / widths) / 2,
        (lengths / widths - 6.5) / 2,
        2 * (np.abs(widths / width - 1) - 0.26),
        3 * (0.56 - lengths / longest),
        3 * (0.98 - lengths[:, 1:3].max(1, keepdims=True) / longest),
        3 * (np.abs(before - after) / lengths - 0.26),
        3 * (0.82 - lengths[:, 1:3] / longest),
    ]
    oddness = np.maximum(np.concatenate(excesses, 1), 0).sum(1)
    best = int(oddness.argmin())
    return Row(digits.outline, tips[best], axes[best], lengths[best], widths[best], valleys[best], float(oddness[best]))
