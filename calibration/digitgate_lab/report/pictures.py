"""Scans and basis images as pictures for the page."""

from collections.abc import Sequence

import cv2
import numpy as np

from digitgate.biometrics.arrays import Array
from digitgate.biometrics.subspace.regions import SHAPES
from digitgate_lab.dataset import Scan

ORDINALS = (1, 2, 3, 4, 5, 10, 20, 30, 50, 100)  # as in the paper's figures 3 to 5
THUMBNAIL = 420
GAP = 3


def ordinals(bases: Sequence[Array]) -> list[int]:
    return [ordinal for ordinal in ORDINALS if ordinal <= min(basis.shape[1] for basis in bases)]


def basis_images(bases: Sequence[Array]) -> bytes:
    """A row for each ordinal and a column for each region."""
    rows = [
        [_tile(basis[:, ordinal - 1].reshape(shape)) for basis, shape in zip(bases, SHAPES, strict=True)]
        for ordinal in ordinals(bases)
    ]
    return cv2.imencode(".png", np.block(rows))[1].tobytes()


def thumbnail(scan: Scan) -> bytes:
    image = scan.image()
    scale = min(1, THUMBNAIL / max(image.shape))
    return cv2.imencode(".png", cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA))[1].tobytes()


def _tile(weights: Array) -> Array:
    levels = 127.5 + 127.5 * weights / np.abs(weights).max()
    return np.pad(levels.astype(np.uint8), GAP, constant_values=255)
