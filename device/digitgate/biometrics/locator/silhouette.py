"""Telling skin from glass, whatever the light and the lid."""

from dataclasses import dataclass
from functools import cache, cached_property

import cv2
import numpy as np

from digitgate.biometrics.arrays import Array, Grey

THUMBNAIL = 48  # pixels a side, on which the lighting is judged
LEAST_CONTRAST = 8  # grey levels between a shape and the glass
LEAST_AREA = 0.008  # of the image


@dataclass(frozen=True)
class Attempt:
    level: float
    """Skin is over this share of the way from the glass to the brightest skin nearby."""
    seam: float
    """A narrow line darker than this share of its surroundings is a gap between fingers."""
    combed: bool = False
    """Whether to wipe out what crosses the fingers (rings, creases, bands), and to part fingers that touch."""


class Silhouettes:
    """Outlines of what is brighter than its surroundings or, under a white lid, darker."""

    def __init__(self, image: Grey, on_white: bool) -> None:
        self.on_white = on_white
        self._grey = cv2.GaussianBlur(image, (3, 3), 0)
        coarse = cv2.blur(cv2.resize(self._lit(self._grey), (3 * THUMBNAIL, 3 * THUMBNAIL)), (3, 3))
        thumbnail = cv2.medianBlur(np.ascontiguousarray(coarse[1::3, 1::3]), 3)
        # An opening wider than a palm leaves the glass, with any ramp or step of daylight on it.
        self._glass = cv2.morphologyEx(thumbnail, cv2.MORPH_OPEN, _square(35))
        self.daylight = int(np.sort(self._glass, None)[THUMBNAIL**2 * 3 // 4] - self._glass.min())
        """Grey levels from the darkest glass to its brightest quarter."""
        self._rise = cv2.subtract(thumbnail, self._glass)
        self.contrast = int(np.sort(self._rise, None)[-THUMBNAIL])
        self._skin = np.maximum(cv2.blur(cv2.dilate(self._rise, _square(9)), (7, 7)), self.contrast // 2)

    def shapes(self, attempt: Attempt) -> list[Array]:
        """The largest few outlines, clockwise."""
        if self.contrast < LEAST_CONTRAST:
            return []
        grey, seamless = self._combed if attempt.combed else self._plain
        floor = cv2.resize(cv2.addWeighted(self._glass, 1, self._skin, attempt.level, 0), grey.shape[::-1])
        mask = cv2.compare(self._lit(grey), floor, cv2.CMP_GT)
        mask = cv2.min(mask, cv2.compare(grey, cv2.convertScaleAbs(seamless, alpha=attempt.seam), cv2.CMP_GE))
        mask = cv2.morphologyEx(mask, cv2.MORPH_OPEN, _square(3))
        if attempt.combed:
            _open_enclosed_gaps(mask, self._grain)
        shapes = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
        large = [shape for shape in shapes if cv2.contourArea(shape) >= LEAST_AREA * mask.size]
        return [shape[::-1, 0].copy() for shape in sorted(large, key=cv2.contourArea, reverse=True)[:3]]

    def contrast_at(self, points: Array) -> float:
        """The median, in grey levels, over points given as x + iy."""
        rows, columns = self._grey.shape
        y, x = points.imag.clip(0, rows - 1).astype(int), points.real.clip(0, columns - 1).astype(int)
        rises = self._lit(self._grey[y, x]).astype(int) - self._glass[y * THUMBNAIL // rows, x * THUMBNAIL // columns]
        return float(np.sort(rises, None)[rises.size // 2])

    def _lit(self, grey: Array) -> Array:
        return ~grey if self.on_white else grey

    def _with_seamless(self, grey: Array) -> tuple[Array, Array]:
        return grey, cv2.morphologyEx(grey, cv2.MORPH_CLOSE, _square(2 * round(max(grey.shape) / 120) + 1))

    @cached_property
    def _plain(self) -> tuple[Array, Array]:
        return self._with_seamless(self._grey)

    @cached_property
    def _grain(self) -> complex:
        """The direction that most edges run in, which is the fingers'."""
        smooth = cv2.pyrDown(cv2.pyrDown(self._grey))
        slopes = cv2.Sobel(smooth, cv2.CV_32F, 1, 0) + 1j * cv2.Sobel(smooth, cv2.CV_32F, 0, 1)
        return complex(1j * np.exp(0.5j * np.angle((slopes**2).sum())))

    @cached_property
    def _combed(self) -> tuple[Array, Array]:
        reach = max(self._grey.shape) // 32
        end = np.rint(reach * np.array([self._grain.real, self._grain.imag])).astype(int)
        line = np.zeros((2 * reach + 1, 2 * reach + 1), np.uint8)
        cv2.line(line, (reach - end).tolist(), (reach + end).tolist(), (1,))
        bridged = cv2.morphologyEx(self._grey, cv2.MORPH_OPEN if self.on_white else cv2.MORPH_CLOSE, line)
        return self._with_seamless(bridged)


def _open_enclosed_gaps(mask: Array, grain: complex) -> None:
    """Fingers that touch enclose the rest of their gap. Cut from each such hole to the notch in line with it."""
    shapes, family = cv2.findContours(mask, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_NONE)
    if not shapes:
        return
    hand = max(range(len(shapes)), key=lambda n: cv2.contourArea(shapes[n]))
    outline = shapes[hand][:, 0] @ (1, 1j)
    side = max(mask.shape)
    around = (np.roll(outline, side // 30) + np.roll(outline, -(side // 30))) / 2
    concave = mask[around.imag.astype(int), around.real.astype(int)] == 0
    notches = outline[concave & (np.abs(((around - outline) / grain).real) > side / 80)]
    for shape, (_, _, _, parent) in zip(shapes, family[0], strict=True):
        if parent != hand or len(shape) < side / 12 or not len(notches):
            continue
        hole = shape[:, 0] @ (1, 1j)
        along = (hole / grain).real
        ends = hole[[along.argmin(), along.argmax()]]
        ways = (notches - ends[:, None]) / grain
        costs = np.abs(ways.real) + 3 * np.abs(ways.imag)
        end, notch = np.unravel_index(costs.argmin(), costs.shape)
        if np.ptp(along) > side / 30 and costs[end, notch] < side / 2:
            start, stop = ((int(point.real), int(point.imag)) for point in (ends[end], notches[notch]))
            cv2.line(mask, start, stop, (0,), 2)


@cache
def _square(side: int) -> Array:
    return np.ones((side, side), np.uint8)
