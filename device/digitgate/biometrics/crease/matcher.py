"""Comparing codes with a probe, block by block, while the skin stretches and the finger rolls."""

from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from digitgate.biometrics.arrays import Array, Floats
from digitgate.biometrics.crease.strips import FINGERS, ROWS

BLOCKS, BLOCK_ROWS, CODE_COLUMNS, FILTERS = 5, 16, 8, 3
CODE_SHAPE = FINGERS, BLOCKS * BLOCK_ROWS, CODE_COLUMNS, FILTERS
CODE_BYTES = int(np.prod(CODE_SHAPE)) // 8
SLIDE, ROLL = 4, 6  # steps of two samples, each way, along and across
SHEARS = (-0.2, 0.0, 0.2)  # rows a column
STEP_COST = 0.003
BATCH = 32
_ROW = CODE_COLUMNS * FILTERS
_SLIDES, _ROLLS = 2 * SLIDE + 1, 2 * ROLL + 1


def _view_index() -> Array:
    """Where each value of each view comes from; one past the end stands for "outside the strip"."""
    shear, roll, row, column = np.ix_(SHEARS, range(-ROLL, ROLL + 1), range(-SLIDE, ROWS // 2 + SLIDE), range(0, 16, 2))
    column = column + roll
    row = 2 * row + np.rint(shear * 2 * (column - 7.5)).astype(int)
    inside = (row >= 0) & (row < ROWS) & (column >= 0) & (column < 16)
    return np.where(inside, row * 16 + column, ROWS * 16).ravel()


_VIEW_INDEX = _view_index()


def signs_of(bodies: Sequence[bytes]) -> Floats:
    bits = np.unpackbits(np.frombuffer(b"".join(bodies), np.uint8)).reshape(-1, *CODE_SHAPE)
    return 2 * bits.astype(np.float32) - 1


def views_of(responses: Floats) -> Floats:
    """The probe under every shear and roll: by finger, view, row and the values of a code's row."""
    padded = np.zeros((FINGERS, ROWS * 16 + 1, FILTERS), np.float32)
    padded[:, :-1] = responses.reshape(FINGERS, -1, FILTERS)
    return padded.take(_VIEW_INDEX, 1).reshape(FINGERS, len(SHEARS) * _ROLLS, -1, _ROW)


def block_scores(codes: Floats, views: Floats) -> Floats:
    """By block, slide, roll, shear, finger and code."""
    count, size, span = len(codes), BLOCK_ROWS * _ROW, (BLOCK_ROWS + 2 * SLIDE) * _ROW
    blocks = codes.reshape(count, FINGERS, BLOCKS, size).transpose(1, 2, 0, 3)
    slid = np.zeros((FINGERS, BLOCKS, _SLIDES, count, span), np.float32)
    for slide in range(_SLIDES):
        slid[:, :, slide, :, slide * _ROW : slide * _ROW + size] = blocks
    windows = sliding_window_view(views.reshape(FINGERS, views.shape[1], -1), span, 2)[:, :, ::size]
    products = windows.swapaxes(1, 2) @ slid.reshape(FINGERS, BLOCKS, -1, span).swapaxes(2, 3)
    products = products.reshape(FINGERS, BLOCKS, len(SHEARS), _ROLLS, _SLIDES, count).transpose(1, 4, 3, 2, 0, 5)
    return np.multiply(products, np.float32(1 / (BLOCKS * size)), order="C")


def best_totals(scores: Floats) -> Floats:
    """For each block and shift, the best sum of a path that ends there. Overwrites `scores`."""
    for block in range(1, len(scores)):
        reach = scores[block - 1].copy()
        for shifts in (reach, reach.swapaxes(0, 1)):
            stepped = shifts - STEP_COST
            np.maximum(shifts[1:], stepped[:-1], out=shifts[1:])
            np.maximum(shifts[:-1], stepped[1:], out=shifts[:-1])
        scores[block] += reach
    return scores


def finger_scores(codes: Floats, views: Floats) -> Floats:
    """By finger and code."""
    best: Floats = best_totals(block_scores(codes, views))[-1].reshape(-1, FINGERS, len(codes)).max(0)
    return best
