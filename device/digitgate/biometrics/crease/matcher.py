"""Comparing codes with a probe, block by block, while the skin stretches and the finger rolls."""

from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import as_strided

from digitgate.biometrics.arrays import Array, Floats
from digitgate.biometrics.crease.code import BLOCK_ROWS, BLOCKS, CODE_COLUMNS, FILTERS, Creases, unpack
from digitgate.biometrics.crease.strips import COLUMNS, FINGERS, ROWS, Strips

SLIDE, ROLL = 8, 5  # steps of two samples that a block may take each way, along and across
SHEARS = (-0.22, 0.0, 0.22)  # rows a column
STEP_COST = 0.008  # for a block that shifts one step from its neighbour
ALL_ROLLS = 0.4  # the discount on agreement that any roll gives: everyone has lines straight across the joints
SAME_PLACE = 0.02  # finger lengths
SAME_PLACE_CHANCE = 0.014  # what a block scores by luck
CHANCE, USUAL_SPREAD = (
    7.6,
    0.0122,
)  # of block scores over all shifts: the spreads that luck is worth, and a sharp scan's
LEAD = 0.08  # the most that the best finger counts above the next
BATCH = 32

SLIDES, ROLLS = 2 * SLIDE + 1, 2 * ROLL + 1
ROW = CODE_COLUMNS * FILTERS
_WIDTH = COLUMNS // 2
_BLOCK = BLOCK_ROWS * ROW


def _shear_index() -> Array:
    """By shear, column parity, row and column: where a value comes from, or one past the end outside the strip."""
    columns = range(-ROLL, _WIDTH + ROLL, 2)
    shear, parity, row, column = np.ix_(SHEARS, range(2), range(-SLIDE, ROWS // 2 + SLIDE), columns)
    column = column + parity
    row = 2 * row + np.rint(shear * (2 * column - _WIDTH + 1)).astype(int)
    inside = (row >= 0) & (row < ROWS) & (column >= 0) & (column < _WIDTH)
    return np.where(inside, row * _WIDTH + column, ROWS * _WIDTH)


_SHEAR_INDEX = _shear_index()
_STEPS = np.hypot(*np.ix_(range(-SLIDE, SLIDE + 1), range(-ROLL, ROLL + 1)))
_DOUBT = np.interp(_STEPS, [1, 2.5], [0.5, 1]).astype(np.float32)[..., None]


def places_of(strips: Strips) -> Array:
    rows = 2 * (BLOCK_ROWS * np.arange(BLOCKS)[:, None, None] + BLOCK_ROWS // 2 + np.arange(-SLIDE, SLIDE + 1)[:, None])
    rows = rows.clip(0, ROWS - 1)
    columns = COLUMNS // 2 + 2 * np.arange(-ROLL, ROLL + 1)
    places = (strips.x[:, rows, columns] + 1j * strips.y[:, rows, columns]) * strips.level.step
    return np.ascontiguousarray(np.moveaxis(places, 0, -1), np.complex64)


def views_of(responses: Floats) -> Floats:
    """The probe as a code would have sampled it: by finger, roll, shear, row and the values of a row."""
    padded = np.zeros((FINGERS, ROWS * _WIDTH + 1, FILTERS), np.float32)
    padded[:, :-1] = responses.reshape(FINGERS, -1, FILTERS)
    sheared = padded.take(_SHEAR_INDEX, 1).reshape(FINGERS, *_SHEAR_INDEX.shape[:3], -1)
    views = np.empty((FINGERS, ROLLS, len(SHEARS), sheared.shape[3], ROW), np.float32)
    for roll in range(ROLLS):
        views[:, roll] = sheared[:, :, roll % 2, :, roll // 2 * FILTERS :][..., :ROW]
    return views


def scores(bodies: Sequence[bytes], probe: Creases) -> Floats:
    views = views_of(probe.responses)
    return np.concatenate(
        [_score(*unpack(bodies[n : n + BATCH], probe.side), views, probe) for n in range(0, len(bodies), BATCH)]
    )


def _score(signs: Floats, places: Array, views: Floats, probe: Creases) -> Floats:
    blocks = block_scores(signs, views)
    blocks -= ALL_ROLLS * blocks.mean(2, keepdims=True)
    shifts = blocks.reshape(-1, FINGERS * len(signs))
    spread = np.sqrt(np.einsum("ij,ij->j", shifts, shifts) / len(shifts)).reshape(FINGERS, -1)
    _doubt_the_glass(blocks, places, probe)
    best = best_totals(blocks)[-1].reshape(-1, FINGERS, len(signs)).max(0)
    # Blurred or repetitive skin agrees at many shifts, so its best shift says less.
    fingers = np.sort((best - CHANCE * spread) / np.maximum(spread / USUAL_SPREAD, 1) ** 2, 0)
    fingers[-1] = np.minimum(fingers[-1], fingers[-2] + LEAD)
    score: Floats = fingers.mean(0)
    return score


def block_scores(signs: Floats, views: Floats) -> Floats:
    """By block, slide, roll, shear, finger and code."""
    count, size = len(signs), views.itemsize
    blocks = np.ascontiguousarray(signs.reshape(count, FINGERS, BLOCKS, _BLOCK).transpose(2, 1, 0, 3)).swapaxes(2, 3)
    shape = BLOCKS, SLIDES, FINGERS, ROLLS * len(SHEARS), _BLOCK
    windows = as_strided(views, shape, (_BLOCK * size, ROW * size, views.strides[0], views.strides[2], size))
    products = (windows @ blocks[:, None]).swapaxes(2, 3)
    scaled: Floats = np.multiply(products, np.float32(1 / (BLOCKS * _BLOCK)), order="C")
    return scaled.reshape(BLOCKS, SLIDES, ROLLS, len(SHEARS), FINGERS, count)


def _doubt_the_glass(blocks: Floats, places: Array, probe: Creases) -> None:
    """Dirt and scratches agree wherever two hands lay on the same spot, so agreement there does not count.

    It counts half where the finger's outline lay on the same spot too, as a holder's may.
    """
    reach = SAME_PLACE * np.abs(probe.places[-1, SLIDE, ROLL] - probe.places[0, SLIDE, ROLL]).mean() / 0.81
    block, slide, roll, finger, code = np.nonzero(np.abs(probe.places[..., None] - places[:, None, None]) < reach)
    doubted = blocks[block, slide, roll, :, finger, code]
    excess = np.maximum(doubted - SAME_PLACE_CHANCE, 0)
    blocks[block, slide, roll, :, finger, code] = doubted - _DOUBT[slide, roll] * excess


def best_totals(blocks: Floats) -> Floats:
    """For each block and shift, the best sum of a path that ends there. Overwrites `blocks`."""
    for block in range(1, len(blocks)):
        reach = blocks[block - 1].copy()
        for shifts in (reach, reach.swapaxes(0, 1)):
            stepped = shifts - STEP_COST
            np.maximum(shifts[1:], stepped[:-1], out=shifts[1:])
            np.maximum(shifts[:-1], stepped[1:], out=shifts[:-1])
        blocks[block] += reach
    return blocks
