"""The paper's eight regions (sections 3.3 and 3.4): four fingerprints, then four digitprints."""

import math

import cv2
import numpy as np

from digitgate.biometrics.arrays import Array, Grey
from digitgate.biometrics.crease.skin import read_skin
from digitgate.biometrics.hand import Finger, Hand
from digitgate.biometrics.pyramid import Level, Pyramid
from digitgate.biometrics.retry import Reason, Retry

FINGERPRINT, DIGITPRINT = (64, 64), (64, 16)  # rows, columns
SHAPES = (FINGERPRINT,) * 4 + (DIGITPRINT,) * 4

# In finger lengths.
FINGERPRINT_LENGTH, FINGERPRINT_WIDTH, DIGITPRINT_LENGTH = 1 / 2.8, 1 / 3.45, 1 / 1.5
PRINTED_WIDTH = 1 / 2.3  # of a digitprint, as the paper gives it: wider than a finger
SQUARE_PIXEL_WIDTH = 1 / 6  # what 16 x 64 pixels imply

FINGER_PIXELS = 180  # at least, along the longest finger: then a fingerprint has its 64 rows


def sighted(scan: Grey) -> tuple[Pyramid, Hand]:
    """Raises Retry for whatever `crease` refuses, and for bands, which only `crease` can remove."""
    skin = read_skin(scan)
    if skin.banded:
        raise Retry(Reason.NO_DETAIL)
    return skin.pyramid, skin.hand


def cut_regions(pyramid: Pyramid, hand: Hand, digitprint_width: float) -> list[Array]:
    level = pyramid.showing(max(finger.length for finger in hand.fingers), FINGER_PIXELS)
    rectangles = (
        (0.0, FINGERPRINT_LENGTH, FINGERPRINT_WIDTH, FINGERPRINT),
        (FINGERPRINT_LENGTH, DIGITPRINT_LENGTH, digitprint_width, DIGITPRINT),
    )
    return [_cut(level, finger, *rectangle) for rectangle in rectangles for finger in hand.fingers]


def _cut(level: Level, finger: Finger, start: float, length: float, width: float, shape: tuple[int, int]) -> Array:
    """Sampled at least once per pixel and then averaged down, so that fine ridges do not alias."""
    size = finger.length / level.step
    rows = shape[0] * math.ceil(length * size / shape[0])
    columns = shape[1] * math.ceil(width * size / shape[1])
    down, right = finger.axis * length * size / rows, finger.across * width * size / columns
    first = level.from_scan(finger.tip) + start * size * finger.axis + down / 2 - right * (columns - 1) / 2
    warp, flags = np.column_stack([right, down, first]), cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    upright = cv2.warpAffine(level.image, warp, (columns, rows), flags=flags, borderMode=cv2.BORDER_REPLICATE)
    return cv2.resize(upright, shape[::-1], interpolation=cv2.INTER_AREA)
