"""The `dct-lbp-svm` method at a door.

The SVMs know only the people that they were trained on, and name one of them whoever comes. So they only pick the
candidate: the `knuckle` matcher must then find the holder's own enrolled frames in the probe.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import msgspec
import numpy as np

from digitgate.biometrics.arrays import Array, Floats, Grey
from digitgate.biometrics.knuckle.descriptors import DCT_LENGTH, LBP_BINS
from digitgate.biometrics.knuckle.frame import standard_frame
from digitgate.biometrics.knuckle.fusion import FUSIONS, candidate
from digitgate.biometrics.knuckle.method import Creases, Knuckle, built_in
from digitgate.biometrics.knuckle.pairwise import Contests, Kernel, Machine, Space
from digitgate.biometrics.knuckle.reading import Reading
from digitgate.biometrics.manifest import Parts
from digitgate.biometrics.method import Method

METHOD = "dct-lbp-svm"
LENGTHS = {"dct": DCT_LENGTH, "lbp": LBP_BINS}
PERSON_BYTES = 2
NOT_THE_CANDIDATE = 0.0


class Recipe(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    reading: Reading
    fusion: str


@dataclass(frozen=True, eq=False)
class Named:
    person: bytes = field(repr=False)
    creases: Creases


def parts_of(recipe: Recipe, machines: Sequence[Machine]) -> Parts:
    """With the `knuckle` model's encoder and thresholds, which hold whatever the SVMs say."""
    arrays: dict[str, Array] = {}
    for name, machine in zip(LENGTHS, machines, strict=True):
        held = vars(machine.space) | vars(machine.contests)
        arrays |= {f"{name}-{part}": array for part, array in held.items() if isinstance(array, np.ndarray)}
    confirming = built_in()
    manifest = msgspec.structs.replace(
        confirming.manifest, name=METHOD, method=METHOD, geometry=msgspec.to_builtins(recipe)
    )
    return Parts(manifest, confirming.encoder, arrays)


class DctLbpSvm(Method):
    """A body is the person whom the SVMs named at enrolment, then a `knuckle` body."""

    revision = f"1/{Knuckle.revision}"

    def __init__(self, parts: Parts) -> None:
        self._confirming = Knuckle(parts)
        self._recipe = msgspec.convert(parts.manifest.geometry, Recipe)
        if self._recipe.fusion not in FUSIONS:
            raise ValueError(f"its fusion is not one of {', '.join(FUSIONS)}")
        self._dct, self._lbp = (_machine(name, parts.arrays, self._recipe.reading.kernel) for name in LENGTHS)

    def encode(self, scan: Grey) -> Named:
        creases = self._confirming.encode(scan)
        dct, lbp = self._recipe.reading.describe(standard_frame(scan))
        person = candidate(self._dct.margins(dct), self._lbp.margins(lbp), self._recipe.fusion)
        return Named(person.to_bytes(PERSON_BYTES), creases)

    def enrol(self, features: Sequence[Named]) -> bytes:
        ((person, _),) = Counter(named.person for named in features).most_common(1)
        return person + self._confirming.enrol([named.creases for named in features])

    def is_well_formed(self, body: bytes) -> bool:
        return self._confirming.is_well_formed(body[PERSON_BYTES:])

    def scores(self, bodies: Sequence[bytes], features: Named) -> Floats:
        scores = np.full(len(bodies), NOT_THE_CANDIDATE, np.float32)
        if named := [place for place, body in enumerate(bodies) if body.startswith(features.person)]:
            scores[named] = self._confirming.scores([bodies[place][PERSON_BYTES:] for place in named], features.creases)
        return scores


def _machine(name: str, arrays: Mapping[str, Array], kernel: Kernel) -> Machine:
    scans, people = arrays[f"{name}-weights"].shape
    length = LENGTHS[name]
    shapes = {"centre": (length,), "spread": (length,), "support": (scans, length), "biases": (people, people)}
    firsts = arrays[f"{name}-firsts"]
    if not (
        all(arrays[f"{name}-{part}"].shape == shape for part, shape in shapes.items())
        and all(np.isfinite(arrays[f"{name}-{part}"]).all() for part in (*shapes, "weights"))
        and firsts.shape == (people,) == arrays["dct-firsts"].shape
        and firsts.dtype == np.int64
        and people >= 2
        and ((firsts >= 0) & (firsts < scans)).all()
    ):
        raise ValueError(f"the arrays of its {name} machine do not fit together")
    centre, spread, support, biases = (arrays[f"{name}-{part}"] for part in shapes)
    return Machine(Space(kernel, centre, spread, support), Contests(firsts, arrays[f"{name}-weights"], biases))
