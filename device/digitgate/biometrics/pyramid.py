"""A scan at halving sizes. This is the only code that reads the full-size image."""

from dataclasses import dataclass

import cv2
import numpy as np

from digitgate.biometrics.arrays import Array, Grey
from digitgate.biometrics.retry import Reason, Retry

SMALLEST_SIDE = 64  # pixels: four fingers cannot be told apart in fewer
FINEST_SIDE = 1600  # an A4 page is at 70 dpi or more below this
COARSEST_SIDE = 160


@dataclass(frozen=True, eq=False)
class Level:
    image: Grey
    step: int
    """Scan pixels to one of this level's."""

    def to_scan(self, points: Array) -> Array:
        return np.asarray((points + 0.5) * self.step - 0.5)

    def from_scan(self, points: Array) -> Array:
        return np.asarray((points + 0.5) / self.step - 0.5)


class Pyramid:
    def __init__(self, scan: Grey) -> None:
        if min(scan.shape) < max(SMALLEST_SIDE, max(scan.shape) / 8):
            raise Retry(Reason.NO_HAND)
        self.shape = scan.shape
        step = 1
        while max(scan.shape) >= FINEST_SIDE * step:
            step *= 2
        self.levels = [Level(_shrunk(scan, step), step)]
        while max((last := self.levels[-1]).image.shape) >= 2 * COARSEST_SIDE:
            self.levels.append(Level(_shrunk(last.image, 2), 2 * last.step))

    def showing(self, length: float, pixels: float) -> Level:
        """The smallest level on which `length` scan pixels still span `pixels`, or else the largest."""
        return next((level for level in reversed(self.levels) if length / level.step >= pixels), self.levels[0])


def _shrunk(image: Grey, step: int) -> Array:
    """Averages the middle four pixels of each cell: all of a halving, and enough of a fine scan's."""
    if step == 1:
        return image
    rows, columns = image.shape[0] // step, image.shape[1] // step
    return cv2.resize(image[: rows * step, : columns * step], (columns, rows), interpolation=cv2.INTER_LINEAR)
