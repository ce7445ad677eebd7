"""The first sieve of a search: every code's lines across the finger, summed over whole rows.

Its cost is one product for each code, so two codes share each number. The sums and the probe are small whole numbers,
which float32 multiplies exactly, and the two results come out as the halves of an int32. A negative lower half
borrows one from the upper, which is too little to matter.
"""

import cv2
import numpy as np

from digitgate.biometrics.arrays import Array, Floats
from digitgate.biometrics.crease import matcher
from digitgate.biometrics.crease.code import BLOCKS, CODE_COLUMNS, CODE_SHAPE
from digitgate.biometrics.crease.matcher import ROLL, SLIDE
from digitgate.biometrics.crease.strips import FINGERS

REACH = 6  # slides each way
PAGE = 2016  # codes worked on at once. They fit the cache, where 2,048 would collide in it

_ROWS = CODE_SHAPE[1]
_TWO_STEPS = np.ones((5, 1), np.uint8)  # either way, since these blocks are twice as long as the matcher's
_UPPER = 2**12  # the weight of the second code of a pair
_TO_HALVES = 2**16 // _UPPER
_PROBE_LENGTH = 52  # at most 57 once rounded, and a code's is at most 36, so a path's sum is within half of _UPPER


class RowSums:
    def __init__(self) -> None:
        self._pages: list[Array] = []  # by finger, row and pair of codes: side by side, products are fastest
        self._scales: list[Floats] = []  # by finger and code

    def put(self, place: int, lines: bytes) -> None:
        """From a byte for each row's signs. Replaces what was there; a new place is the one after the last."""
        if place == PAGE * len(self._pages):
            self._pages.append(np.zeros((FINGERS, _ROWS, PAGE // 2), np.int16))
            self._scales.append(np.zeros((FINGERS, PAGE), np.float32))
        ones = np.bitwise_count(np.frombuffer(lines, np.uint8)).reshape(FINGERS, _ROWS)
        self._write(place, ones.astype(np.int16) - CODE_COLUMNS // 2)

    def clear(self, place: int) -> None:
        self._write(place, np.zeros((FINGERS, _ROWS), np.int16))

    def _write(self, place: int, sums: Array) -> None:
        page, place = divmod(place, PAGE)
        pair = self._pages[page][..., place // 2]
        lower = (pair + _UPPER // 2) % _UPPER - _UPPER // 2
        pair[:] = lower + _UPPER * sums if place % 2 else pair - lower + sums
        self._scales[page][:, place] = (_TO_HALVES if place % 2 else 1) / np.sqrt(np.vecdot(sums, sums) + 1)

    def scores(self, views: Floats) -> Floats:
        """By place, to the end of the last page."""
        sums = views[:, ROLL : ROLL + 1, :, SLIDE - REACH : _ROWS + SLIDE + REACH].sum(-1, keepdims=True)
        windows = matcher.windows_of(sums, BLOCKS // 2)
        longest = np.linalg.norm(np.linalg.norm(windows, axis=-1).max(2), axis=0).max()
        windows = np.ascontiguousarray(_TO_HALVES * np.rint(windows * (_PROBE_LENGTH / (longest or 1))))
        scores = []
        for page, scales in zip(self._pages, self._scales, strict=True):
            rows = page.reshape(FINGERS, len(windows), -1, PAGE // 2)
            totals, *later = (_block_scores(rows[:, n], windows[n]) for n in range(len(windows)))
            for block in later:
                totals = np.add(cv2.dilate(totals, _TWO_STEPS), block, out=block)
            scores.append((totals.max(0).reshape(FINGERS, PAGE) * scales).sum(0))
        return np.concatenate(scores)


def _block_scores(rows: Array, window: Floats) -> Array:
    """By slide, then finger and code. One block at a time, the floats stay in the cache."""
    pairs = matcher.block_scores(rows.astype(np.float32).transpose(2, 0, 1), window[None])
    return pairs.astype("<i4").view("<i2").reshape(-1, FINGERS * PAGE)
