"""Finding one person among many."""

import math
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import numpy as np

from digitgate.biometrics.arrays import Floats
from digitgate.biometrics.manifest import Manifest
from digitgate.biometrics.method import Index

ProbeT = TypeVar("ProbeT")


@dataclass(frozen=True)
class Identification:
    name: str | None
    """The closest person, accepted or not; None in an empty gallery."""
    score: float
    accepted: bool
    rival: str | None = None
    """A second person who matches too, which makes it a denial."""

    @property
    def ambiguous(self) -> bool:
        return self.rival is not None


class Gallery(Generic[ProbeT]):
    """Made by `Model.gallery`. Safe to share between threads."""

    def __init__(
        self,
        manifest: Manifest,
        index: Index,
        body_of: Callable[[bytes], bytes],
        features_of: Callable[[ProbeT], Any],
        scores: Callable[[Sequence[bytes], Any], Floats],
    ) -> None:
        self._manifest = manifest
        self._index = index
        self._body_of = body_of
        self._features_of = features_of
        self._scores = scores
        self._lock = threading.Lock()

    def __len__(self) -> int:
        return len(self._index)

    @property
    def threshold(self) -> float:
        return self._manifest.search_threshold(len(self))

    def add(self, name: str, template: bytes) -> None:
        """Replaces what the name had."""
        body = self._body_of(template)
        with self._lock:
            self._index.add(name, body)

    def remove(self, name: str) -> None:
        """Does nothing for an unknown name."""
        with self._lock:
            self._index.remove(name)

    def identify(self, probe: ProbeT) -> Identification:
        features = self._features_of(probe)
        with self._lock:
            candidates, threshold = self._index.candidates(features), self.threshold
        if not candidates:
            return Identification(None, -math.inf, False)
        distinct = list(dict.fromkeys(candidates.values()))
        scored = dict(zip(distinct, self._scores(distinct, features), strict=True))
        names, scores = list(candidates), np.array([scored[body] for body in candidates.values()])
        closest = np.argsort(-scores, kind="stable")[:2]
        matching = [names[place] for place in closest if float(scores[place]) >= threshold]
        rival = matching[1] if len(matching) > 1 else None
        return Identification(names[closest[0]], float(scores[closest[0]]), len(matching) == 1, rival)
