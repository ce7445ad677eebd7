"""How well a probe's creases fit an enrolled view, when each block of skin may slide a little on its neighbours.

Lengths are in samples of the probe. "Along" the finger is a frame's width, and "across" it is the height.
"""

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from digitgate.biometrics.arrays import Array, Floats

SAMPLES = (36, 72, 6)
"""A probe: across, along, filters. A view keeps the signs of every second sample in both directions."""

STRIPS, BANDS = 9, 3
BLOCK_ROWS, BLOCK_COLUMNS = 6, 4
BLOCK_BITS = BLOCK_ROWS * BLOCK_COLUMNS * SAMPLES[2]
VIEW_BYTES = STRIPS * BANDS * BLOCK_BITS // 8

REACH_ALONG, REACH_ACROSS = 16, 12
BEND_COST = 0.7
"""What a strip's outer block pays for lying one step from its middle block, in deviations."""
BLOCK_CEILING = 4.5
"""The most that one block counts, so that a mark which all frames share cannot carry a match alone."""
LEAST_DEVIATION = 12.0
"""Below any knuckle's, so that a nearly empty probe is not amplified."""

STILL_COST = np.array([[0.5, 1, 0.5], [1, 3.75, 1], [0.5, 1, 0.5]], np.float32)
"""What a block pays at and beside no shift, in deviations."""
POOR_BLOCKS = 4
"""How many of the 27 blocks may be spoilt in a finger that has not moved."""

_SHIFTS = (2 * REACH_ALONG + 1, 2 * REACH_ACROSS + 1)
_ONE_STEP = np.ones((3, 3), np.uint8)
_OVERLAP = np.outer(
    1 - abs(np.arange(-REACH_ALONG, REACH_ALONG + 1)) / SAMPLES[1],
    1 - abs(np.arange(-REACH_ACROSS, REACH_ACROSS + 1)) / SAMPLES[0],
)
_SHIFT_WEIGHTS = (_OVERLAP[..., None] ** -0.5 / (STRIPS * BANDS)).astype(np.float32)


def view_of(creases: Floats) -> bytes:
    blocks = creases[::2, ::2].reshape(BANDS, BLOCK_ROWS, STRIPS, BLOCK_COLUMNS, -1)
    return np.packbits(blocks.transpose(2, 0, 1, 3, 4) > 0).tobytes()


def patches_of(creases: Floats) -> Floats:
    """What lies under each block at each shift: (strips, bands, shifts along, shifts across, block bits)."""
    padded = np.pad(creases, ((REACH_ACROSS,) * 2, (REACH_ALONG,) * 2, (0, 0)))
    # Two copies of long runs take half the time of one copy of short ones.
    rows = sliding_window_view(padded, 2 * BLOCK_COLUMNS - 1, axis=1)[..., ::2].transpose(1, 0, 3, 2).copy()
    patches = sliding_window_view(rows, 2 * BLOCK_ROWS - 1, axis=1)[..., ::2].transpose(0, 1, 4, 2, 3).copy()
    shifted = sliding_window_view(patches.reshape(*patches.shape[:2], BLOCK_BITS), _SHIFTS, axis=(0, 1))
    return shifted[:: 2 * BLOCK_COLUMNS, :: 2 * BLOCK_ROWS].transpose(0, 1, 3, 4, 2)


def view_scores(views: bytes, patches: Floats) -> Floats:
    """For each view, the mean fit of its blocks along the best path, in deviations of a chance fit.

    The deviation is the pair's own, over all blocks and shifts. Whatever fits at many shifts, as bands and blur do,
    raises it, and so earns nothing.
    """
    bits = np.unpackbits(np.frombuffer(views, np.uint8)).reshape(-1, STRIPS, BANDS, 1, BLOCK_BITS)
    signs = bits.astype(np.float32) * 2 - 1
    fits = np.matmul(patches, signs.transpose(1, 2, 3, 4, 0), order="C")
    # Long rows keep NumPy's inner loops long.
    rows = fits.reshape(-1, _SHIFTS[1] * len(bits))
    power = np.einsum("ij,ij->j", rows, rows).reshape(_SHIFTS[1], -1).mean(axis=0) / len(rows)
    rows *= np.tile(1 / np.maximum(np.sqrt(power), LEAST_DEVIATION), _SHIFTS[1])
    _discount_what_stood_still(fits)
    cv2.threshold(rows, BLOCK_CEILING, 0, cv2.THRESH_TRUNC, rows)

    path = np.zeros_like(fits[0, 0])
    for upper, middle, lower in fits:
        path = _within_one_step(path) + middle
        for outer in (upper, lower):
            path += np.maximum(outer, _within_one_step(outer) - BEND_COST)
    best: Floats = (path * _SHIFT_WEIGHTS).max(axis=0).max(axis=0)
    return best


def _discount_what_stood_still(fits: Floats) -> None:
    """Dirt on the lens and a background inside the crop fit themselves at no shift, whoever's finger is there.

    So at and beside no shift every block pays a price, and none counts for more than the poorer blocks do. A finger
    that comes back to the very same place fits so well, all over, that it can afford both.
    """
    still = fits[:, :, REACH_ALONG - 1 : REACH_ALONG + 2, REACH_ACROSS - 1 : REACH_ACROSS + 2]
    poorer = np.sort(still.max(axis=(2, 3)).reshape(STRIPS * BANDS, -1), axis=0)[POOR_BLOCKS]
    np.minimum(still - STILL_COST[..., None], poorer, out=still)


def _within_one_step(fits: Array) -> Array:
    return cv2.dilate(fits, _ONE_STEP).reshape(fits.shape)
