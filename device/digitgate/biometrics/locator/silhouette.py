"""Telling skin from glass, whatever the light and the lid."""

from collections.abc import Iterator
from functools import cache

import cv2
import numpy as np

from digitgate.biometrics.arrays import Array, Grey

THUMBNAIL = 48  # pixels a side, on which the lighting is judged
LEAST_CONTRAST = 6  # grey levels between skin and glass
LEAST_AREA = 0.012  # of the image


class Silhouettes:
    """Outlines of what is brighter than its surroundings or, under a white lid, darker."""

    def __init__(self, image: Grey, on_white: bool) -> None:
        self.on_white = on_white
        self._grey = cv2.GaussianBlur(image, (3, 3), 0)
        self._lit = cv2.bitwise_not(self._grey) if on_white else self._grey
        size = image.shape[1] // 2, image.shape[0] // 2
        thumbnail = cv2.resize(cv2.blur(cv2.resize(self._lit, size), (3, 3)), (THUMBNAIL, THUMBNAIL))
        thumbnail = cv2.medianBlur(thumbnail, 3)
        # An opening wider than a palm leaves the glass, with any ramp or step of daylight on it.
        self._glass = cv2.morphologyEx(thumbnail, cv2.MORPH_OPEN, _square(35))
        rise = cv2.subtract(thumbnail, self._glass)
        self.contrast = int(np.sort(rise, None)[-THUMBNAIL])
        self._rise = np.maximum(cv2.blur(cv2.dilate(rise, _square(9)), (7, 7)), self.contrast // 2)
        reach = 2 * round(max(image.shape) / 120) + 1
        self._seamless = cv2.morphologyEx(self._grey, cv2.MORPH_CLOSE, _square(reach))

    def outlines(self, level: float, seam: float) -> Iterator[Array]:
        """The largest few shapes, clockwise.

        Skin is over `level` of the way from glass to the brightest skin nearby. A narrow line darker than `seam`
        times its surroundings is a gap between fingers.
        """
        if self.contrast < LEAST_CONTRAST:
            return
        floor = cv2.resize(cv2.addWeighted(self._glass, 1, self._rise, level, 0), self._grey.shape[::-1])
        mask = cv2.compare(self._lit, floor, cv2.CMP_GT)
        mask &= cv2.compare(self._grey, cv2.convertScaleAbs(self._seamless, alpha=seam), cv2.CMP_GE)
        mask = cv2.morphologyEx(mask, cv2.MORPH_OPEN, _square(3))
        shapes = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
        for shape in sorted(shapes, key=cv2.contourArea, reverse=True)[:3]:
            if cv2.contourArea(shape) >= LEAST_AREA * mask.size:
                yield np.ascontiguousarray(shape[::-1, 0])


@cache
def _square(side: int) -> Array:
    return np.ones((side, side), np.uint8)
