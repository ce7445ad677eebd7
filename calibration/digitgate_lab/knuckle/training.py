"""Training a `dct-lbp-svm` model for a door."""

from collections.abc import Sequence

import numpy as np

from digitgate.biometrics.arrays import Array, Grey
from digitgate.biometrics.knuckle.frame import standard_frame
from digitgate.biometrics.knuckle.pairwise import Kernel
from digitgate.biometrics.knuckle.reading import Reading
from digitgate.biometrics.knuckle.svm import METHOD, Recipe, parts_of
from digitgate.biometrics.model import Model
from digitgate.biometrics.retry import Retry
from digitgate.errors import DigitgateError
from digitgate_lab.dataset import Dataset
from digitgate_lab.knuckle.machines import fit_machines
from digitgate_lab.progress import tracked

AT_A_DOOR = Recipe(Reading(Kernel(scaled=True, lengthened=True), even_light=True, aligned=True), "sum, min-max")
"""As printed, the recipe names half the holders wrongly on their next visit."""
MOST_SCANS = 6000
"""Training holds every scan against every other."""


def check_size(scans: int) -> None:
    if scans > MOST_SCANS:
        raise DigitgateError(
            f"{METHOD} trains on at most {MOST_SCANS:,} scans, not {scans:,}: "
            "keep fewer of each person, or use the built-in knuckle model, which needs no training"
        )


def train(dataset: Dataset, seed: int, recipe: Recipe = AT_A_DOOR) -> Model:
    """Leaves out the scans that a door would ask to have again. Nothing here is random, so `seed` changes nothing."""
    check_size(len(dataset.scans))
    gate = Model.load("knuckle")
    frames: dict[str, list[Grey]] = {}
    for scan in tracked(dataset.scans, "Reading knuckles"):
        image = scan.image()
        try:
            gate.encode(image)
        except Retry:
            continue
        frames.setdefault(scan.subject, []).append(standard_frame(image))
    if len(frames) < 2:
        raise DigitgateError(
            f"{METHOD} needs usable knuckle pictures of at least 2 people to train on, and {dataset.folder} "
            f"leaves it {len(frames)}: add people, or use the built-in knuckle model, which needs no training"
        )
    everybody = [frame for own in frames.values() for frame in own]
    return Model(parts_of(recipe, fit_machines(everybody, owners(list(frames.values())), recipe.reading)))


def owners(groups: Sequence[Sequence[object]]) -> Array:
    return np.repeat(np.arange(len(groups)), [len(group) for group in groups])
