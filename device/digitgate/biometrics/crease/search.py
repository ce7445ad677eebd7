"""A shortlist from many codes: three sieves, each a cut-down match, and each finer and slower than the last.

The first two read only the lines across the finger: summed over whole rows, then in pairs of columns.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import TypeVar

import cv2
import numpy as np

from digitgate.biometrics.arrays import Array, Floats
from digitgate.biometrics.crease import code, matcher
from digitgate.biometrics.crease.code import BLOCKS, CODE_COLUMNS, CODE_SHAPE, FILTERS, Creases
from digitgate.biometrics.crease.matcher import ROLL, SHEARS, SLIDE
from digitgate.biometrics.crease.strips import FINGERS

KEPT = (0.035, 300), (0.001, 24)  # by each of the first two sieves: a share of the gallery, and no fewer than
FINALISTS = 4
FIRST_SLIDE = 6
# Codes that the first and the second sieve work on at once. They fit the cache, where 1,024 would collide in it.
PAGE, BATCH = 1008, 120

Item = TypeVar("Item")
_ROWS = CODE_SHAPE[1]
_PROBE_LENGTH = 240  # a code's row sums are at most 132 long, so a path's products add up within 16 bits
_UPRIGHT = slice(SHEARS.index(0), SHEARS.index(0) + 1)
_TWO_STEPS = np.ones((5, 1), np.uint8)  # either way, since the first sieve's blocks are twice as long
_PAIRS = (np.unpackbits(np.arange(256, dtype=np.uint8)).reshape(256, -1, 2).sum(2) - 1.0).astype(np.float32)
"""For a row of eight signs in a byte, their means in pairs."""


class CreaseIndex:
    def __init__(self) -> None:
        self._places: dict[str, int] = {}
        self._names: list[str] = []
        self._bodies: list[bytes] = []
        self._lines: list[bytes] = []  # a byte for each row's signs
        self._pages: list[Array] = []  # each row's sum, by finger, row and code: side by side, products are fastest

    def __len__(self) -> int:
        return len(self._names)

    def add(self, name: str, body: bytes) -> None:
        self.remove(name)
        place = self._places[name] = len(self)
        if place == PAGE * len(self._pages):
            self._pages.append(np.zeros((FINGERS, _ROWS, PAGE), np.int8))
        lines = np.packbits(np.unpackbits(np.frombuffer(body, code.BODY)["signs"])[::FILTERS])
        sums = np.bitwise_count(lines).reshape(FINGERS, _ROWS) - CODE_COLUMNS / 2
        self._profile(place)[:] = np.rint(127 * sums / np.sqrt(np.vecdot(sums, sums) + 1)[:, None])
        self._names.append(name)
        self._bodies.append(body)
        self._lines.append(lines.tobytes())

    def remove(self, name: str) -> None:
        """The last code takes its place."""
        if (place := self._places.get(name)) is None:
            return
        self._places[self._names[-1]] = place
        self._profile(place)[:] = self._profile(len(self) - 1)
        self._profile(len(self) - 1)[:] = 0
        self._names[place], self._bodies[place], self._lines[place] = self._names[-1], self._bodies[-1], self._lines[-1]
        del self._places[name], self._names[-1], self._bodies[-1], self._lines[-1]

    def candidates(self, features: Creases) -> dict[str, bytes]:
        if len(self) <= FINALISTS:
            return dict(zip(self._names, self._bodies, strict=True))
        views = matcher.views_of(features.responses)[:, :, _UPRIGHT]
        first, second = (max(least, round(share * len(self))) for share, least in KEPT)
        copies = defaultdict(list)  # of one code count once, or they could crowd out another
        for place in _best(range(len(self)), self._by_rows(views[..., ::FILTERS]), first):
            copies[self._bodies[place]].append(place)
        places = [own[0] for own in copies.values()]
        bodies = _best(list(copies), self._by_pairs(places, views[..., ::FILTERS]), second)
        bodies = _best(bodies, matcher.rough_scores(bodies, views[:, 1::2]), FINALISTS)
        return {self._names[place]: body for body in bodies for place in copies[body]}

    def _profile(self, place: int) -> Array:
        return self._pages[place // PAGE][..., place % PAGE]

    def _by_rows(self, views: Floats) -> Floats:
        slides = slice(SLIDE - FIRST_SLIDE, _ROWS + SLIDE + FIRST_SLIDE)
        sums = views[:, ROLL : ROLL + 1, :, slides].sum(-1, keepdims=True)
        windows = matcher.windows_of(sums, BLOCKS // 2).copy()
        longest = np.linalg.norm(np.linalg.norm(windows, axis=-1).max(2), axis=0).max()
        windows *= _PROBE_LENGTH / (longest or 1)
        scores = []
        for page in self._pages:
            rows = page.reshape(FINGERS, len(windows), -1, PAGE)
            totals, *later = (_block_scores(rows[:, n], windows[n]) for n in range(len(windows)))
            for block in later:
                totals = np.add(cv2.dilate(totals, _TWO_STEPS), block, out=block)
            scores.append(totals.max(0).reshape(FINGERS, PAGE).sum(0, np.float32))
        return np.concatenate(scores)[: len(self)]

    def _by_pairs(self, places: list[int], views: Floats) -> Floats:
        rolled = views[:, ROLL - 3 : ROLL + 4 : 3]
        windows = matcher.windows_of(np.add(rolled[..., ::2], rolled[..., 1::2], order="C")).copy()
        scores = []
        for start in range(0, len(places), BATCH):
            lines = np.frombuffer(b"".join([self._lines[place] for place in places[start : start + BATCH]]), np.uint8)
            means = _PAIRS.take(lines, 0).reshape(-1, FINGERS, _ROWS * _PAIRS.shape[1])
            best = matcher.best_scores(matcher.block_scores(means, windows), step_cost=0)
            scores.append((best / np.sqrt(np.vecdot(means, means).T + 1)).sum(0))
        return np.concatenate(scores)


def _block_scores(rows: Array, window: Floats) -> Array:
    """By slide, then finger and code. One block at a time, the floats stay in the cache."""
    scores = matcher.block_scores(rows.astype(np.float32).transpose(2, 0, 1), window[None])
    return scores.astype(np.int16).reshape(-1, FINGERS * PAGE)


def _best(items: Sequence[Item], scores: Floats, count: int) -> list[Item]:
    return [items[place] for place in np.argpartition(-scores, min(count, len(items) - 1))[:count].tolist()]
