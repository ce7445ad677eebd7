"""A shortlist from many codes: three sieves, each a cut-down match, and each finer and slower than the last.

The first two read only the lines across the finger: summed over whole rows, then in pairs of columns.
"""

from collections import Counter

import numpy as np

from digitgate.biometrics.arrays import Array, Floats
from digitgate.biometrics.crease import code, matcher
from digitgate.biometrics.crease.code import BLOCKS, CODE_COLUMNS, CODE_SHAPE, FILTERS, Creases
from digitgate.biometrics.crease.matcher import ROLL, SHEARS, SLIDE
from digitgate.biometrics.crease.strips import FINGERS

KEPT = (0.02, 300), (0.001, 24)  # by each of the first two sieves: a share of the gallery, and no fewer than
FINALISTS = 4
COPIES = 2  # of one code among the finalists: enough to tell that a match is ambiguous
FIRST_SLIDE = 6
PAGE, BATCH = 1024, 128  # codes that the first and the second sieve work on at once, within the processor's cache

_ROWS = CODE_SHAPE[1]
_UPRIGHT = slice(SHEARS.index(0), SHEARS.index(0) + 1)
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
        places = list(range(min(len(self), FINALISTS)))
        if len(self) > FINALISTS:
            views = matcher.views_of(features.responses)[:, :, _UPRIGHT]
            first, second = (max(least, round(share * len(self))) for share, least in KEPT)
            scores = self._by_rows(views[..., ::FILTERS])
            places = np.argpartition(-scores, min(first, len(self) - 1))[:first].tolist()
            places = self._best(places, self._by_pairs(places, views[..., ::FILTERS]), second)
            scores = matcher.rough_scores([self._bodies[place] for place in places], views[:, 1::2])
            places = self._best(places, scores, FINALISTS)
        return {self._names[place]: self._bodies[place] for place in places}

    def _profile(self, place: int) -> Array:
        return self._pages[place // PAGE][..., place % PAGE]

    def _by_rows(self, views: Floats) -> Floats:
        slides = slice(SLIDE - FIRST_SLIDE, _ROWS + SLIDE + FIRST_SLIDE)
        windows = matcher.windows_of(views[:, ROLL : ROLL + 1, :, slides].sum(-1, keepdims=True), BLOCKS // 2).copy()
        pages = (page.astype(np.float32).transpose(2, 0, 1) for page in self._pages)
        scores = [matcher.best_scores(matcher.block_scores(page, windows), step_cost=0).sum(0) for page in pages]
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

    def _best(self, places: list[int], scores: Floats, count: int) -> list[int]:
        """Up to `count` different codes, so that copies of one cannot crowd out another."""
        seen: Counter[bytes] = Counter()
        kept = []
        for place in np.take(places, np.argsort(-scores)).tolist():
            seen[body := self._bodies[place]] += 1
            if len(seen) > count:
                break
            if seen[body] <= COPIES:
                kept.append(place)
        return kept
