"""A shortlist from many codes: three sieves, each a cut-down match, and each finer and slower than the last.

The first two read only the lines across the finger: summed over whole rows, then in pairs of columns.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import TypeVar

import numpy as np

from digitgate.biometrics.arrays import Floats
from digitgate.biometrics.crease import code, matcher
from digitgate.biometrics.crease.code import CODE_SHAPE, FILTERS, Creases
from digitgate.biometrics.crease.matcher import ROLL, SHEARS
from digitgate.biometrics.crease.row_sums import RowSums
from digitgate.biometrics.crease.strips import FINGERS

KEPT = (0.035, 300), (0.001, 24)  # by each of the first two sieves: a share of the gallery, and no fewer than
FINALISTS = 4
BATCH = 120  # codes that the second sieve works on at once, within the cache

Item = TypeVar("Item")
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
        self._sums = RowSums()

    def __len__(self) -> int:
        return len(self._names)

    def add(self, name: str, body: bytes) -> None:
        self.remove(name)
        lines = np.packbits(np.unpackbits(np.frombuffer(body, code.BODY)["signs"])[::FILTERS]).tobytes()
        self._places[name] = len(self)
        self._sums.put(len(self), lines)
        self._names.append(name)
        self._bodies.append(body)
        self._lines.append(lines)

    def remove(self, name: str) -> None:
        """The last code takes its place."""
        if (place := self._places.get(name)) is None:
            return
        self._places[self._names[-1]] = place
        self._sums.put(place, self._lines[-1])
        self._sums.clear(len(self) - 1)
        self._names[place], self._bodies[place], self._lines[place] = self._names[-1], self._bodies[-1], self._lines[-1]
        del self._places[name], self._names[-1], self._bodies[-1], self._lines[-1]

    def candidates(self, features: Creases) -> dict[str, bytes]:
        if len(self) <= FINALISTS:
            return dict(zip(self._names, self._bodies, strict=True))
        views = matcher.views_of(features.responses)[:, :, _UPRIGHT]
        first, second = (max(least, round(share * len(self))) for share, least in KEPT)
        copies = defaultdict(list)  # of one code count once, or they could crowd out another
        for place in _best(range(len(self)), self._sums.scores(views[..., ::FILTERS])[: len(self)], first):
            copies[self._bodies[place]].append(place)
        places = [own[0] for own in copies.values()]
        bodies = _best(list(copies), self._by_pairs(places, views[..., ::FILTERS]), second)
        bodies = _best(bodies, matcher.rough_scores(bodies, views[:, 1::2]), FINALISTS)
        return {self._names[place]: body for body in bodies for place in copies[body]}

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


def _best(items: Sequence[Item], scores: Floats, count: int) -> list[Item]:
    return [items[place] for place in np.argpartition(-scores, min(count, len(items) - 1))[:count].tolist()]
