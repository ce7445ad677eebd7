"""Each finger unrolled into an upright strip of a fixed size."""

from dataclasses import dataclass

import cv2
import numpy as np

from digitgate.biometrics.arrays import Array, Floats
from digitgate.biometrics.crease.edges import trace_edges
from digitgate.biometrics.hand import Hand
from digitgate.biometrics.pyramid import Level, Pyramid

FINGERS, ROWS, COLUMNS = 4, 160, 32
ALONG = np.linspace(0.07, 1.0, ROWS, dtype=np.float32)  # finger lengths from the tip
ACROSS = np.sin(np.linspace(-0.96, 0.96, COLUMNS, dtype=np.float32))  # half widths: even steps round a cylinder
FINGER_PIXELS = 150  # at least, along the longest finger, on the level that is sampled


@dataclass(frozen=True, eq=False)
class Strips:
    """Arrays by finger, row and column."""

    grey: Floats
    x: Floats
    y: Floats
    level: Level
    """Where `x` and `y` lie."""


def cut_strips(pyramid: Pyramid, hand: Hand) -> Strips:
    lengths = np.array([finger.length for finger in hand.fingers])
    level = pyramid.showing(lengths.max(), FINGER_PIXELS)
    centres, half_widths = trace_edges(level, hand).at(ALONG)
    tips = level.from_scan(np.array([finger.tip for finger in hand.fingers])).T[..., None]
    along = (np.array([finger.axis for finger in hand.fingers]).T * lengths / level.step)[..., None]
    across = np.array([along[1], -along[0]])
    middles, radii = tips + along * ALONG + across * centres, across * half_widths
    x, y = np.stack([middles, radii], -1).astype(np.float32) @ np.stack([np.ones_like(ACROSS), ACROSS])
    return Strips(sample(level.image, x, y).astype(np.float32), x, y, level)


def sample(image: Array, x: Floats, y: Floats) -> Array:
    maps = x.reshape(-1, COLUMNS), y.reshape(-1, COLUMNS)
    return cv2.remap(image, *maps, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE).reshape(x.shape)
