"""The `crease` method, from scan to score."""

from collections.abc import Sequence

from digitgate.biometrics import locator
from digitgate.biometrics.arrays import Floats, Grey
from digitgate.biometrics.crease import code, matcher
from digitgate.biometrics.crease.code import FILTERS, Creases
from digitgate.biometrics.crease.enrolment import merged
from digitgate.biometrics.crease.features import line_filters, responses
from digitgate.biometrics.crease.search import CreaseIndex
from digitgate.biometrics.crease.skin import read_skin
from digitgate.biometrics.crease.strips import COLUMNS, FINGERS, ROWS
from digitgate.biometrics.encoder import Encoder
from digitgate.biometrics.graph import narrow_filter_bank
from digitgate.biometrics.manifest import Evidence, Manifest, Parts
from digitgate.biometrics.method import Method

MANIFEST = Manifest(  # from `make bench ONLY=accuracy`
    name="crease",
    method="crease",
    threshold=0.095,
    false_accept_rate=1e-6,
    rise_per_decade=0.008,
    evidence=Evidence(pairs=8128, errors=0, people=128, bound=3.7e-4, extrapolated=True),
)


def built_in() -> Parts:
    return Parts(MANIFEST, narrow_filter_bank((FINGERS, ROWS, COLUMNS), line_filters(), stride=2))


class Crease(Method):
    revision = f"1/{locator.REVISION}"

    def __init__(self, parts: Parts) -> None:
        self._encoder = Encoder(parts.encoder)
        shapes = self._encoder.input_shapes, self._encoder.output_shapes
        if shapes != ([(FINGERS, ROWS, 1, COLUMNS)], [(FINGERS, ROWS, 1, COLUMNS // 2 * FILTERS)]):
            raise ValueError("its encoder does not fit the strips")

    def encode(self, scan: Grey) -> Creases:
        skin = read_skin(scan)
        return Creases(responses(skin.detail, self._encoder), matcher.places_of(skin.strips), max(scan.shape))

    def enrol(self, features: Sequence[Creases]) -> bytes:
        return merged(features)

    def is_well_formed(self, body: bytes) -> bool:
        return code.is_well_formed(body)

    def scores(self, bodies: Sequence[bytes], features: Creases) -> Floats:
        return matcher.scores(bodies, features)

    def index(self) -> CreaseIndex:
        return CreaseIndex()
