"""A trained projection, from scan to score. The three methods differ only in their matrices."""

from collections.abc import Sequence
from typing import Annotated

import msgspec
import numpy as np

from digitgate.biometrics import locator
from digitgate.biometrics.arrays import Floats, Grey
from digitgate.biometrics.encoder import Encoder
from digitgate.biometrics.manifest import Parts
from digitgate.biometrics.method import Method
from digitgate.biometrics.subspace.code import code_bytes, packed, unpacked
from digitgate.biometrics.subspace.light import Light, normalised
from digitgate.biometrics.subspace.matching import Scoring, distances, lengthened
from digitgate.biometrics.subspace.regions import SHAPES, SQUARE_PIXEL_WIDTH, cut_regions, sighted

TEMPLATES_AT_ONCE = 256


class Geometry(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    digitprint_width: Annotated[float, msgspec.Meta(ge=0.05, le=1)] = SQUARE_PIXEL_WIDTH
    light: Light = "contrast"

    def vectors(self, scan: Grey) -> list[Floats]:
        """Raises Retry."""
        return [normalised(region, self.light) for region in cut_regions(*sighted(scan), self.digitprint_width)]


class Subspace(Method):
    """A template is the mean of a holder's features, since a card has no room for each scan's."""

    revision = f"1/{locator.REVISION}"

    def __init__(self, parts: Parts) -> None:
        self._geometry = msgspec.convert(parts.manifest.geometry, Geometry)
        self._scoring = msgspec.convert(parts.manifest.scoring, Scoring)
        self._encoder = Encoder(parts.encoder)
        inputs, outputs = self._encoder.input_shapes, self._encoder.output_shapes
        if (
            inputs != [(1, rows * columns) for rows, columns in SHAPES]
            or outputs != outputs[:1] * len(SHAPES)
            or not outputs
        ):
            raise ValueError("its encoder does not project the eight regions")
        self._code_bytes = code_bytes(outputs[0][-1])

    def encode(self, scan: Grey) -> Floats:
        return lengthened(np.concatenate(self._encoder(*self._geometry.vectors(scan))))

    def enrol(self, features: Sequence[Floats]) -> bytes:
        return packed(np.mean(features, axis=0))

    def is_well_formed(self, body: bytes) -> bool:
        return len(body) == self._code_bytes

    def scores(self, bodies: Sequence[bytes], features: Floats) -> Floats:
        batches = (bodies[start : start + TEMPLATES_AT_ONCE] for start in range(0, len(bodies), TEMPLATES_AT_ONCE))
        return np.concatenate([self._scoring.fuse(distances(features[:, None], unpacked(some)))[0] for some in batches])
