"""From labelled region vectors to a whole recogniser: eight projections, their score normalisation and weights."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from digitgate.biometrics.arrays import Array, Floats
from digitgate.biometrics.subspace.matching import Scoring, distances
from digitgate.errors import DigitgateError
from digitgate_lab.subspace.projections import Classes, Matrix, mdf, pca, rd_lda

PCA_COMPONENTS = 100  # the paper's choice, from its Table II
FEWEST_PEOPLE = 3  # with two scans each: two people give one discriminant axis, which has no direction but its sign
ABSENT_LENGTH = 0.8  # of a new person's features, against those of the training scans; measured at 0.65 to 0.95
FEATURELESS = "a region looks the same in everybody's scans: check them with digitgate inspect"

Projection = Callable[[Matrix, Classes], Matrix]
Finish = Callable[[Floats], Floats]  # the last step before matching: `as_printed`, or a door's `lengthened`
Vectors = Sequence[Array]  # for each region, a row for each scan

PROJECTIONS: dict[str, Projection] = {
    "PCA": lambda samples, _: pca(samples, PCA_COMPONENTS),
    "MDF through N-c": lambda samples, classes: mdf(samples, classes, len(classes) - len(set(classes))),
    "MDF through c": lambda samples, classes: mdf(samples, classes, len(set(classes))),
    "RD-LDA": rd_lda,
}


@dataclass(frozen=True)
class Space:
    means: list[Matrix]
    bases: list[Matrix]

    def project(self, vectors: Vectors) -> Floats:
        projected = [(own - mean) @ basis for own, mean, basis in zip(vectors, self.means, self.bases, strict=True)]
        return np.array(projected, np.float32)


@dataclass(frozen=True)
class Labelled:
    features: Floats
    classes: Classes


@dataclass(frozen=True)
class Fitted:
    space: Space
    training: Labelled
    halves: list[Labelled]
    """Each half of the people, as a space trained on the other half sees them. LDA makes no errors on its own scans."""

    def scoring(self, finish: Finish) -> Scoring:
        """The paper gives no knots. Here the closest pair of one person scores 1, and the median stranger 0."""
        classes = self.training.classes
        same = classes[:, None] == classes
        own = same & ~np.eye(len(classes), dtype=bool)
        near, far = [], []
        for features in finish(self.training.features):
            apart = distances(features, features)
            near.append(float(apart[own].min()))
            far.append(float(np.median(apart[~same])))
        if any(low >= high for low, high in zip(near, far, strict=True)):
            raise DigitgateError(FEATURELESS)
        errors = sum((_errors(finish(half.features), half.classes) for half in self.halves), np.zeros(len(near)))
        return Scoring(tuple(near), tuple(far), tuple(error_weights(errors).tolist()))


def as_printed(features: Floats) -> Floats:
    return features


def rows_of(vectors: Vectors, chosen: Array) -> Vectors:
    return [region[chosen] for region in vectors]


def fit(vectors: Vectors, classes: Classes, projection: Projection, most: int | None = None) -> Fitted:
    """Uses these scans alone, so whatever is measured on others is measured fairly."""
    if not _enough(classes):
        raise DigitgateError(f"too few people: training needs {FEWEST_PEOPLE} with two usable scans each")
    odd = np.unique(classes, return_inverse=True)[1] % 2 == 1
    halves = []
    if _enough(classes[odd]) and _enough(classes[~odd]):
        for half in odd, ~odd:
            others = space_of(rows_of(vectors, ~half), classes[~half], projection, most)
            halves.append(Labelled(others.project(rows_of(vectors, half)), classes[half]))
    space = space_of(vectors, classes, projection, most)
    return Fitted(space, Labelled(space.project(vectors), classes), halves)


def space_of(vectors: Vectors, classes: Classes, projection: Projection, most: int | None = None) -> Space:
    """Scaled so that a new person's features are about 1 long."""
    bases = [projection(region.astype(np.float64), classes)[:, :most].copy() for region in vectors]
    if not (components := min(basis.shape[1] for basis in bases)):
        raise DigitgateError(FEATURELESS)
    means = [region.mean(axis=0, dtype=np.float64) for region in vectors]
    plain = Space(means, [basis[:, :components] for basis in bases])
    typical = ABSENT_LENGTH * np.median(np.linalg.norm(plain.project(vectors), axis=-1), axis=-1)
    return Space(means, [basis / length for basis, length in zip(plain.bases, typical, strict=True)])


def error_weights(errors: Array) -> Array:
    """Equation 14, divided by the sum of the inverse errors: as printed, its weights do not sum to one.

    One is added to each count, or a region without errors would take all the weight.
    """
    inverse = 1 / (errors + 1)
    weights: Array = inverse / inverse.sum()
    return weights


def _errors(features: Floats, classes: Classes) -> Array:
    """Each region's 1-NN errors, when everybody's first scan enrols."""
    first = np.isin(np.arange(len(classes)), np.unique(classes, return_index=True)[1])
    nearest = distances(features[:, ~first], features[:, first]).argmin(axis=-1)
    errors: Array = (classes[first][nearest] != classes[~first]).sum(axis=-1)
    return errors


def _enough(classes: Classes) -> bool:
    return bool((np.bincount(classes) > 1).sum() >= FEWEST_PEOPLE)
