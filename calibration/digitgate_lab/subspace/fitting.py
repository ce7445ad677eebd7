"""From labelled region vectors to a whole recogniser: eight projections, their score normalisation and weights."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from digitgate.biometrics.arrays import Array, Floats
from digitgate.biometrics.subspace.matching import Scoring, distances, lengthened
from digitgate.errors import DigitgateError
from digitgate_lab.subspace.projections import Classes, Matrix, mdf, pca, rd_lda

PCA_COMPONENTS = 100  # the paper's choice, from its Table II
FEWEST_PEOPLE = 3  # with two scans each: two people give one discriminant axis, which has no direction but its sign
ABSENT_LENGTH = 0.8  # of a new person's features, against those of the training scans; measured at 0.65 to 0.95

Projection = Callable[[Matrix, Classes], Matrix]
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
    as_door: bool  # whether short feature vectors are lengthened; the paper's are not

    def project(self, vectors: Vectors) -> Floats:
        projected = [(own - mean) @ basis for own, mean, basis in zip(vectors, self.means, self.bases, strict=True)]
        features = np.array(projected, np.float32)
        return lengthened(features) if self.as_door else features


def rows_of(vectors: Vectors, chosen: Array) -> Vectors:
    return [region[chosen] for region in vectors]


def fit(
    vectors: Vectors, classes: Classes, projection: Projection, *, as_door: bool, most: int | None = None
) -> tuple[Space, Scoring]:
    """Uses these scans alone, so whatever is measured on others is measured fairly.

    The paper does not give its knots. Here the closest pair of one person scores 1, and the median stranger 0.
    """
    if not _enough(classes):
        raise DigitgateError(f"too few people: training needs {FEWEST_PEOPLE} with two usable scans each")
    space = _space(vectors, classes, projection, as_door, most)
    same = classes[:, None] == classes
    own = same & ~np.eye(len(classes), dtype=bool)
    near, far = [], []
    for features in space.project(vectors):
        apart = distances(features, features)
        near.append(float(apart[own].min()))
        far.append(float(np.median(apart[~same])))
    if any(low >= high for low, high in zip(near, far, strict=True)):
        raise DigitgateError("a region looks the same in everybody's scans: check them with digitgate inspect")
    weights = error_weights(_errors(vectors, classes, projection, as_door, most))
    return space, Scoring(tuple(near), tuple(far), tuple(weights.tolist()))


def error_weights(errors: Array) -> Array:
    """Equation 14, divided by the sum of the inverse errors: as printed, its weights do not sum to one.

    One is added to each count, or a region without errors would take all the weight.
    """
    inverse = 1 / (errors + 1)
    weights: Array = inverse / inverse.sum()
    return weights


def _errors(vectors: Vectors, classes: Classes, projection: Projection, as_door: bool, most: int | None) -> Array:
    """Each region's 1-NN errors. LDA makes none on its training scans, so each half of the people tests the other."""
    errors = np.zeros(len(vectors))
    odd = np.unique(classes, return_inverse=True)[1] % 2 == 1
    if not (_enough(classes[odd]) and _enough(classes[~odd])):
        return errors
    for half in odd, ~odd:
        space = _space(rows_of(vectors, half), classes[half], projection, as_door, most)
        others = classes[~half]
        first = np.isin(np.arange(len(others)), np.unique(others, return_index=True)[1])
        features = space.project(rows_of(vectors, ~half))
        nearest = distances(features[:, ~first], features[:, first]).argmin(axis=-1)
        errors += (others[first][nearest] != others[~first]).sum(axis=-1)
    return errors


def _space(vectors: Vectors, classes: Classes, projection: Projection, as_door: bool, most: int | None) -> Space:
    bases = [projection(region.astype(np.float64), classes)[:, :most].copy() for region in vectors]
    components = min(basis.shape[1] for basis in bases)
    means = [region.mean(axis=0, dtype=np.float64) for region in vectors]
    plain = Space(means, [basis[:, :components] for basis in bases], as_door=False)
    typical = ABSENT_LENGTH * np.median(np.linalg.norm(plain.project(vectors), axis=-1), axis=-1)
    return Space(means, [basis / length for basis, length in zip(plain.bases, typical, strict=True)], as_door)


def _enough(classes: Classes) -> bool:
    return bool((np.bincount(classes) > 1).sum() >= FEWEST_PEOPLE)
