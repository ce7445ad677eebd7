"""Comparing codes with a probe, block by block, while the skin stretches and the finger rolls."""

from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import as_strided

from digitgate.biometrics.arrays import Array, Floats
from digitgate.biometrics.crease import code
from digitgate.biometrics.crease.code import BLOCK_ROWS, BLOCKS, CODE_COLUMNS, CODE_SHAPE, FILTERS, Creases
from digitgate.biometrics.crease.strips import COLUMNS, FINGERS, ROWS, Strips

SLIDE, ROLL = 8, 5  # steps of two samples that a block may take each way, along and across
SHEARS = (-0.22, 0.0, 0.22)  # rows a column
STEP_COST = 0.008  # for a block that shifts one step from its neighbour
ALL_ROLLS = 0.4  # the discount on agreement that any roll gives: everyone has lines straight across the joints
SAME_PLACE = 0.025  # of the way from a finger's first block to its last
SAME_PLACE_CHANCE = 0.014  # what a block scores by luck
CHANCE = 9.76  # what luck is worth, in spreads: the mean size of a finger's block scores over all shifts
USUAL_SPREAD = 0.0092
LEAD = 0.08  # the most that the best finger counts above the next
BATCH = 16
FEW = 4  # so many codes are faster one by one, since a product of matrices first copies the windows

SLIDES, ROLLS = 2 * SLIDE + 1, 2 * ROLL + 1
ROW = CODE_COLUMNS * FILTERS
SAMPLES = BLOCKS * BLOCK_ROWS * ROW  # in one finger of a code
_WIDTH = COLUMNS // 2
_WHOLE_ROW = np.dtype((np.void, 4 * ROW))  # copied as one item, which is faster than as a short run


def _shear_index() -> Array:
    """By shear, column parity, row and column: where a value comes from, or one past the end outside the strip."""
    columns = range(-ROLL, _WIDTH + ROLL, 2)
    shear, parity, row, column = np.ix_(SHEARS, range(2), range(-SLIDE, ROWS // 2 + SLIDE), columns)
    column = column + parity
    row = 2 * row + np.rint(shear * (2 * column - _WIDTH + 1)).astype(int)
    inside = (row >= 0) & (row < ROWS) & (column >= 0) & (column < _WIDTH)
    index: Array = np.where(inside, row * _WIDTH + column, ROWS * _WIDTH)
    return index


def _place_index() -> Array:
    """By block, slide, roll and finger: the sample of the strips at the block's middle."""
    block, slide, roll, finger = np.ix_(range(BLOCKS), range(-SLIDE, SLIDE + 1), range(-ROLL, ROLL + 1), range(FINGERS))
    row = (2 * (BLOCK_ROWS * block + BLOCK_ROWS // 2 + slide)).clip(0, ROWS - 1)
    index: Array = (finger * ROWS + row) * COLUMNS + COLUMNS // 2 + 2 * roll
    return index


_SHEAR_INDEX, _PLACE_INDEX = _shear_index(), _place_index()
_STEPS = np.hypot(*np.ix_(range(-SLIDE, SLIDE + 1), range(-ROLL, ROLL + 1)))
_DOUBT = np.interp(_STEPS, [1, 2.5], [0.5, 1]).astype(np.float32)[..., None]


def places_of(strips: Strips) -> Array:
    places: Array = (strips.x.take(_PLACE_INDEX) + 1j * strips.y.take(_PLACE_INDEX)) * strips.level.step
    return places


def views_of(responses: Floats) -> Floats:
    """The probe as a code would have sampled it: by finger, roll, shear, row and the values of a row.

    They are scaled so that a finger's products add up to its correlation.
    """
    padded = np.zeros((FINGERS, ROWS * _WIDTH + 1, FILTERS), np.float32)
    np.divide(responses.reshape(FINGERS, -1, FILTERS), SAMPLES, out=padded[:, :-1])
    sheared = padded.take(_SHEAR_INDEX, 1).reshape(FINGERS, *_SHEAR_INDEX.shape[:3], -1)
    views = np.empty((FINGERS, ROLLS, len(SHEARS), sheared.shape[3], ROW), np.float32)
    for roll in range(ROLLS):
        rows = sheared[:, :, roll % 2, :, roll // 2 * FILTERS :][..., :ROW]
        views[:, roll].view(_WHOLE_ROW)[:] = rows.view(_WHOLE_ROW)
    return views


def scores(bodies: Sequence[bytes], probe: Creases) -> Floats:
    windows = windows_of(views_of(probe.responses))
    return np.concatenate([_score(bodies[n : n + BATCH], windows, probe) for n in range(0, len(bodies), BATCH)])


def rough_scores(bodies: Sequence[bytes], views: Floats) -> Floats:
    """For ranking only: at some of the views, and with none of the guards against strangers."""
    rough: Floats = best_scores(block_scores(code.signs_of(bodies), windows_of(views.copy()).copy())).sum(0)
    return rough


def _score(bodies: Sequence[bytes], windows: Floats, probe: Creases) -> Floats:
    blocks = block_scores(code.signs_of(bodies), windows)
    by_roll = blocks.reshape(BLOCKS * SLIDES, ROLLS, -1)
    blocks = ((np.eye(ROLLS, dtype=np.float32) - ALL_ROLLS / ROLLS) @ by_roll).reshape(blocks.shape)
    shifts = blocks.reshape(-1, FINGERS * len(bodies))
    spread = (np.ones(len(shifts), np.float32) @ np.abs(shifts) / len(shifts)).reshape(FINGERS, -1)
    _doubt_the_glass(blocks, code.places_of(bodies, probe.side), probe)
    # Blurred or repetitive skin agrees at many shifts, so its best shift says less.
    fingers = np.sort((best_scores(blocks) - CHANCE * spread) / np.maximum(spread.mean(0) / USUAL_SPREAD, 1) ** 3, 0)
    fingers[-1] = np.minimum(fingers[-1], fingers[-2] + LEAD)
    score: Floats = fingers.mean(0)
    return score


def windows_of(views: Floats, blocks: int = BLOCKS) -> Floats:
    """What each block is laid over: by block, finger, slide, roll, shear and value. The views must be contiguous."""
    _, rolls, shears, rows, row = views.shape
    block, size = CODE_SHAPE[1] // blocks * row, views.itemsize
    shape = blocks, FINGERS, rows - CODE_SHAPE[1] + 1, rolls, shears, block
    return as_strided(views, shape, (block * size, views.strides[0], row * size, *views.strides[1:3], size))


def block_scores(signs: Floats, windows: Floats) -> Floats:
    """By block, slide, roll, shear, finger and code. Contiguous windows pay off over many codes."""
    blocks, _, slides, rolls, shears, block = windows.shape
    groups = (len(signs), 1) if len(signs) <= FEW else (1, len(signs))
    codes = signs.reshape(*groups, FINGERS, blocks, 1, block).transpose(3, 2, 4, 0, 5, 1)
    runs = 1 if windows.flags.c_contiguous else slides
    products = np.empty((blocks, runs, slides * rolls * shears // runs, FINGERS, *groups), np.float32)
    np.matmul(windows.reshape(blocks, FINGERS, runs, 1, -1, block), codes, out=products.transpose(0, 3, 1, 4, 2, 5))
    return products.reshape(blocks, slides, rolls, shears, FINGERS, -1)


def _doubt_the_glass(blocks: Floats, places: Array, probe: Creases) -> None:
    """Dirt and scratches agree wherever two hands lay on the same spot, so agreement there does not count.

    It counts half where the finger's outline lay on the same spot too, as a holder's may.
    """
    reach = SAME_PLACE * np.abs(probe.places[-1, SLIDE, ROLL] - probe.places[0, SLIDE, ROLL]).mean()
    near = np.abs(probe.places[..., None] - places[:, None, None]) < reach
    block, slide, roll, finger, member = np.unravel_index(np.flatnonzero(near), near.shape)
    doubted = blocks[block, slide, roll, :, finger, member]
    excess = np.maximum(doubted - SAME_PLACE_CHANCE, 0)
    blocks[block, slide, roll, :, finger, member] = doubted - _DOUBT[slide, roll] * excess


def best_scores(blocks: Floats, step_cost: float = STEP_COST) -> Floats:
    """The best path's sum, by finger and code. Overwrites `blocks`."""
    best: Floats = best_totals(blocks, step_cost)[-1].max(0).reshape(-1, *blocks.shape[-2:]).max(0)
    return best


def best_totals(blocks: Floats, step_cost: float = STEP_COST) -> Floats:
    """For each block and shift, the best sum of a path that ends there. Overwrites `blocks`."""
    along, both = np.empty((2, *blocks.shape[1:]), np.float32)
    for block in range(1, len(blocks)):
        reach = _stepped(blocks[block - 1], step_cost, along)
        if reach.shape[1] > 1:
            reach = _stepped(reach.swapaxes(0, 1), step_cost, both.swapaxes(0, 1)).swapaxes(0, 1)
        blocks[block] += reach
    return blocks


def _stepped(shifts: Floats, cost: float, best: Floats) -> Floats:
    """Fills `best` with the better of staying at each shift and coming from a neighbour."""
    np.maximum(shifts[:-2], shifts[2:], out=best[1:-1])
    best[0], best[-1] = shifts[1], shifts[-2]
    if cost:
        best -= cost
    np.maximum(best, shifts, out=best)
    return best
