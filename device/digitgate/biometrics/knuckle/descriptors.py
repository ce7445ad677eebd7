"""The two feature sets of Amraoui and others: block DCT coefficients, and a histogram of uniform binary patterns."""

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from digitgate.biometrics.arrays import Array, Floats, Grey
from digitgate.biometrics.knuckle.creases import detail_of, even_contrast, log_brightness
from digitgate.biometrics.knuckle.frame import COLUMNS, ROWS

BLOCK = 8
BLOCKS = (-(-ROWS // BLOCK), -(-COLUMNS // BLOCK))
ZIGZAG = ((0, 0), (0, 1), (1, 0))
DCT_LENGTH = len(ZIGZAG) * BLOCKS[0] * BLOCKS[1]
SHIFT_STEP = 4
REACH = (28, 40)
"""How far alignment looks, in pixels across and along the finger."""

LBP_BINS = 59
"""One for each of the 58 uniform patterns, and the last for all others."""

_COSINES = cv2.dct(np.eye(BLOCK, dtype=np.float32), flags=cv2.DCT_ROWS).T.copy()
_NEIGHBOURS = ((0, 0), (0, 1), (0, 2), (1, 2), (2, 2), (2, 1), (2, 0), (1, 0))
_CODES = np.arange(256, dtype=np.uint8)
_UNIFORM = np.bitwise_count(_CODES ^ (_CODES << 1 | _CODES >> 7)) <= 2
_BIN_OF_CODE = np.where(_UNIFORM, np.cumsum(_UNIFORM) - 1, LBP_BINS - 1).astype(np.uint8)


def evenly_lit(frame: Grey) -> Array:
    """The creases alone, on a ground of zero."""
    return np.pad(np.tanh(even_contrast(detail_of(log_brightness(frame)))), ((1, 1), (2, 2)))


def block_dct(frame: Array, reach: tuple[int, int] = (0, 0)) -> Floats:
    """One row of coefficients for each shift within `reach`. The edge is repeated to fill the last blocks."""
    margins = [(far, far + -side % BLOCK) for far, side in zip(reach, frame.shape, strict=True)]
    padded = np.pad(frame.astype(np.float32), margins, mode="edge")
    everywhere = [cv2.sepFilter2D(padded, -1, _COSINES[u], _COSINES[v], anchor=(0, 0)) for v, u in ZIGZAG]
    corners: Array = np.dstack([plane[: 1 - BLOCK : SHIFT_STEP, : 1 - BLOCK : SHIFT_STEP] for plane in everywhere])
    apart = BLOCK // SHIFT_STEP
    span = tuple(apart * (count - 1) + 1 for count in BLOCKS)
    return sliding_window_view(corners, span, axis=(0, 1))[..., ::apart, ::apart].reshape(-1, DCT_LENGTH)


def uniform_patterns(images: Array) -> Grey:
    """The bin of every pixel that has eight neighbours, over the last two axes."""
    centre = images[..., 1:-1, 1:-1]
    rows, columns = centre.shape[-2:]
    codes = np.zeros(centre.shape, np.uint8)
    for bit, (y, x) in enumerate(_NEIGHBOURS):
        codes += (images[..., y : y + rows, x : x + columns] >= centre) * np.uint8(1 << bit)
    return np.asarray(_BIN_OF_CODE[codes])


def lbp_histogram(frame: Grey) -> Floats:
    return np.bincount(uniform_patterns(frame).ravel(), minlength=LBP_BINS).astype(np.float32)
