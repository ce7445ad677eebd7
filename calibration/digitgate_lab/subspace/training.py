"""Training a model that a door can run."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import msgspec
import numpy as np

from digitgate.biometrics import graph
from digitgate.biometrics.manifest import Manifest, Parts
from digitgate.biometrics.model import Model
from digitgate.biometrics.subspace.code import SCALE_BYTES
from digitgate.biometrics.subspace.matching import lengthened
from digitgate.biometrics.subspace.method import Geometry
from digitgate.biometrics.subspace.regions import SHAPES
from digitgate.biometrics.template import HEADER_BYTES
from digitgate.card.record import TEMPLATE_BYTES
from digitgate_lab.dataset import Dataset, Scan
from digitgate_lab.subspace.fitting import FEWEST_PEOPLE, PROJECTIONS, Vectors, fit
from digitgate_lab.subspace.projections import Classes
from digitgate_lab.trials import acquire

MOST_COMPONENTS = (TEMPLATE_BYTES - HEADER_BYTES - SCALE_BYTES) // len(SHAPES)  # so that a template fits a card
ACCEPTS_NOBODY = 2.0  # no score is above 1; calibration sets the real threshold


@dataclass(frozen=True)
class Recipe:
    """The choices that the paper leaves open."""

    geometry: Geometry = field(default_factory=Geometry)
    mdf_through: str = "N-c"


def train(dataset: Dataset, method: str, recipe: Recipe) -> Model:
    cut = acquire(dataset, recipe.geometry.vectors, "Cutting regions")
    if sum(len(own) > 1 for own in cut.by_person(dataset.scans)) < FEWEST_PEOPLE:
        raise cut.shortage(f"training {method} needs {FEWEST_PEOPLE} with two usable scans each")
    vectors = [np.array(region) for region in zip(*cut.taken.values(), strict=True)]
    return train_on_vectors(vectors, classes_of(list(cut.taken)), method, recipe)


def train_on_vectors(vectors: Vectors, classes: Classes, method: str, recipe: Recipe) -> Model:
    projection = PROJECTIONS[f"MDF through {recipe.mdf_through}" if method == "mdf" else method.upper()]
    fitted = fit(vectors, classes, projection, MOST_COMPONENTS)
    manifest = Manifest(
        name=method,
        method=method,
        threshold=ACCEPTS_NOBODY,
        false_accept_rate=1.0,
        rise_per_decade=0.0,
        geometry=msgspec.to_builtins(recipe.geometry),
        scoring=msgspec.to_builtins(fitted.scoring(lengthened)),
    )
    layers = [(basis.T, -mean @ basis) for mean, basis in zip(fitted.space.means, fitted.space.bases, strict=True)]
    return Model(Parts(manifest, graph.projections(layers)))


def classes_of(scans: Sequence[Scan]) -> Classes:
    """People numbered in order of appearance, so that their names change nothing."""
    numbers: dict[str, int] = {}
    return np.array([numbers.setdefault(scan.subject, len(numbers)) for scan in scans], np.intp)
