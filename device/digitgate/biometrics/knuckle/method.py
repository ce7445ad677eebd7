"""The built-in `knuckle` method, from a camera's crop to a score."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np

from digitgate.biometrics.arrays import Floats, Grey
from digitgate.biometrics.encoder import Encoder
from digitgate.biometrics.knuckle import quality
from digitgate.biometrics.knuckle.creases import (
    SKIN,
    detail_of,
    encoder_graph,
    even_contrast,
    log_brightness,
    soft_signs,
)
from digitgate.biometrics.knuckle.frame import standard_frame
from digitgate.biometrics.knuckle.matching import SAMPLES, VIEW_BYTES, patches_of, view_of, view_scores
from digitgate.biometrics.manifest import Manifest, Parts
from digitgate.biometrics.method import Method

MOST_VIEWS = 6
"""Each is one more chance for a stranger, and the threshold was set for this many."""
VIEWS_AT_ONCE = 24


def built_in() -> Parts:
    """The threshold lies a little above where an exponential tail reaches the rate; docs/figures.md has the fit."""
    manifest = Manifest(name="knuckle", method="knuckle", threshold=2.35, false_accept_rate=1e-6, rise_per_decade=0.09)
    return Parts(manifest, encoder_graph())


@dataclass(frozen=True, eq=False)
class Creases:
    samples: Floats = field(repr=False)


class Knuckle(Method):
    """A body is one view for each enrolled frame, and the best view gives the score."""

    revision = "1"

    def __init__(self, parts: Parts) -> None:
        self._encoder = Encoder(parts.encoder)
        if (self._encoder.input_shapes, self._encoder.output_shapes) != ([(1, *SKIN, 1)], [(1, *SAMPLES)]):
            raise ValueError("its encoder is not for knuckles")
        # Patches are 50 times the size of a probe, so only the latest probe's are kept for its next template.
        self._patches_of = lru_cache(maxsize=1)(lambda creases: patches_of(creases.samples))

    def encode(self, scan: Grey) -> Creases:
        quality.check_size(scan)
        frame = standard_frame(scan)
        quality.check_exposure(frame)
        level = log_brightness(frame)
        detail = detail_of(level)
        even = even_contrast(detail)
        quality.check_skin(level, detail, even)
        (lines,) = self._encoder(even)
        (samples,) = soft_signs(lines)
        quality.check_creases(lines[0], samples)
        return Creases(samples)

    def enrol(self, features: Sequence[Creases]) -> bytes:
        """Of more frames than a template holds, it keeps some from the first to the last."""
        kept = np.linspace(0, len(features) - 1, min(len(features), MOST_VIEWS)).round().astype(int)
        return b"".join(view_of(features[place].samples) for place in kept)

    def is_well_formed(self, body: bytes) -> bool:
        return len(body) % VIEW_BYTES == 0 and 1 <= len(body) // VIEW_BYTES <= MOST_VIEWS

    def scores(self, bodies: Sequence[bytes], features: Creases) -> Floats:
        patches, views, step = self._patches_of(features), b"".join(bodies), VIEWS_AT_ONCE * VIEW_BYTES
        scores = np.concatenate([view_scores(views[at : at + step], patches) for at in range(0, len(views), step)])
        firsts = np.cumsum([0, *(len(body) // VIEW_BYTES for body in bodies[:-1])])
        return np.maximum.reduceat(scores, firsts)
