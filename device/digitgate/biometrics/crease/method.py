"""The `crease` method, from scan to score."""

from collections.abc import Sequence

import numpy as np

from digitgate.biometrics import locator
from digitgate.biometrics.arrays import Floats, Grey
from digitgate.biometrics.crease import matcher
from digitgate.biometrics.crease.features import detail_of, line_filters, responses
from digitgate.biometrics.crease.strips import COLUMNS, FINGERS, ROWS, cut_strips
from digitgate.biometrics.encoder import Encoder
from digitgate.biometrics.graph import filter_bank
from digitgate.biometrics.manifest import Manifest, Parts
from digitgate.biometrics.method import Method
from digitgate.biometrics.pyramid import Pyramid
from digitgate.biometrics.retry import Reason, Retry


def built_in() -> Parts:
    manifest = Manifest(name="crease", method="crease", threshold=0.23, false_accept_rate=1e-6, rise_per_decade=0.01)
    return Parts(manifest, filter_bank((FINGERS, ROWS, COLUMNS), line_filters(), (1, 2)))


class Crease(Method):
    revision = f"1/{locator.REVISION}"

    def __init__(self, parts: Parts) -> None:
        self._encoder = Encoder(parts.encoder)

    def encode(self, scan: Grey) -> Floats:
        pyramid = Pyramid(scan)
        hand = locator.locate_in(pyramid)
        strips = cut_strips(pyramid, hand)
        detail = detail_of(strips.grey)
        if np.median(np.abs(detail)) < 1e-3:
            raise Retry(Reason.NO_DETAIL)
        return responses(detail, self._encoder)

    def enrol(self, features: Sequence[Floats]) -> bytes:
        return np.packbits(features[0][:, ::2, ::2] > 0).tobytes()

    def is_well_formed(self, body: bytes) -> bool:
        return len(body) == matcher.CODE_BYTES

    def scores(self, bodies: Sequence[bytes], features: Floats) -> Floats:
        views = matcher.views_of(features)
        batches = (matcher.signs_of(bodies[n : n + matcher.BATCH]) for n in range(0, len(bodies), matcher.BATCH))
        return np.concatenate([matcher.finger_scores(codes, views).mean(0) for codes in batches])
