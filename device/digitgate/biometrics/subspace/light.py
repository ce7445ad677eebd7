"""The paper's two light normalisations (section 3.4). Each turns a region into a vector."""

from functools import cache
from statistics import NormalDist
from typing import Literal

import numpy as np

from digitgate.biometrics.arrays import Array, Floats

Light = Literal["contrast", "histogram"]


def normalised(region: Array, light: Light) -> Floats:
    pixels = region.ravel()
    return (_stretched(pixels) if light == "contrast" else _fitted(pixels)).astype(np.float32)


def _stretched(pixels: Array) -> Array:
    """Contrast enhancement: the darkest pixel becomes 0 and the brightest 1."""
    stretched: Array = (pixels - pixels.min()) / max(int(np.ptp(pixels)), 1)
    return stretched


def _fitted(pixels: Array) -> Array:
    """Histogram fitting: each grey level moves to where its pixels' middle rank lies in one common histogram."""
    counts = np.bincount(pixels)
    middle_ranks = np.cumsum(counts) - (counts + 1) / 2
    fitted: Array = np.interp(middle_ranks, np.arange(pixels.size), _target(pixels.size))[pixels]
    return fitted


@cache
def _target(size: int) -> Array:
    """The paper does not name its target histogram. This is a bell that spans about 0 to 1."""
    return np.array([NormalDist(0.5, 1 / 6).inv_cdf((rank + 0.5) / size) for rank in range(size)])
