"""Training a `dct-lbp-svm` model for a door."""

from collections.abc import Sequence

import numpy as np

from digitgate.biometrics.arrays import Array, Grey
from digitgate.biometrics.knuckle.frame import standard_frame
from digitgate.biometrics.knuckle.pairwise import Kernel
from digitgate.biometrics.knuckle.reading import Reading
from digitgate.biometrics.knuckle.svm import METHOD, Recipe, parts_of
from digitgate.biometrics.model import Model
from digitgate.errors import DigitgateError
from digitgate_lab.dataset import Dataset
from digitgate_lab.knuckle.machines import fit_machines
from digitgate_lab.trials import acquire

AT_A_DOOR = Recipe(Reading(Kernel(scaled=True, lengthened=True), even_light=True, aligned=True), "sum/min-max")
"""As printed, the recipe names half the holders wrongly on their next visit."""
MOST_SCANS = 6000
"""Training holds every scan against every other."""


def check_size(scans: int) -> None:
    if scans > MOST_SCANS:
        raise DigitgateError(
            f"{METHOD} trains on at most {MOST_SCANS:,} scans, not {scans:,}: "
            "keep fewer of each person, or use the built-in knuckle model, which needs no training"
        )


def train(dataset: Dataset, fusion: str | None = None) -> Model:
    """Leaves out the scans that a door would ask to have again."""
    check_size(len(dataset.scans))
    gate, recipe = Model.load("knuckle"), Recipe(AT_A_DOOR.reading, fusion or AT_A_DOOR.fusion)

    def judged(image: Grey) -> Grey:
        gate.encode(image)
        return standard_frame(image)

    frames = acquire(dataset, judged, "Reading knuckles")
    if len(people := frames.by_person(dataset.scans)) < 2:
        raise frames.shortage(f"training {METHOD} needs 2 with a usable picture, not {len(people)}")
    everybody = [frames.taken[scan] for own in people for scan in own]
    return Model(parts_of(recipe, fit_machines(everybody, owners(people), recipe.reading)))


def owners(groups: Sequence[Sequence[object]]) -> Array:
    return np.repeat(np.arange(len(groups)), [len(group) for group in groups])
