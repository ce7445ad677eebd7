"""From feature vectors to one score (the paper's section 5). Features are by region, scan and component."""

import numpy as np
from msgspec import Struct

from digitgate.biometrics.arrays import Array, Floats
from digitgate.biometrics.subspace.regions import SHAPES


class Scoring(Struct, frozen=True, forbid_unknown_fields=True):
    """For each region: the knots of its three-segment similarity, and its weight."""

    near: tuple[float, ...]
    far: tuple[float, ...]
    weights: tuple[float, ...]

    def __post_init__(self) -> None:
        if {len(self.near), len(self.far), len(self.weights)} != {len(SHAPES)}:
            raise ValueError("its scoring is not for eight regions")
        if not all(0 <= near < far for near, far in zip(self.near, self.far, strict=True)):
            raise ValueError("its score normalisation does not fall with distance")
        if not (min(self.weights) >= 0 and abs(sum(self.weights) - 1) < 1e-6):
            raise ValueError("its weights do not sum to one")

    def fuse(self, distances: Array) -> Floats:
        """Equation 13. A similarity is 1 up to `near`, 0 from `far`, and falls in a straight line between."""
        near, far, weights = np.array([self.near, self.far, self.weights], np.float32)[..., None, None]
        total: Floats = (weights * np.clip((far - distances) / (far - near), 0, 1)).sum(axis=0)
        return total


def distances(probes: Array, templates: Array) -> Array:
    """Euclidean, by region, probe and template."""
    lengths = [np.einsum("...m,...m", features, features) for features in (probes, templates)]
    squares = lengths[0][..., :, None] + lengths[1][..., None, :] - 2 * probes @ templates.swapaxes(-1, -2)
    found: Array = np.sqrt(squares.clip(0))
    return found


def lengthened(features: Array) -> Floats:
    """Not in the paper: a vector shorter than 1, the typical length, is stretched to 1.

    Ordinary hands project close to the mean, and so close to one another; their directions still differ. Long vectors
    stay as they are: another lamp or lid adds one offset to everybody's, and only a plain difference cancels that.
    """
    lengths = np.sqrt(np.einsum("...m,...m", features, features))[..., None]
    lengths[lengths == 0] = np.nan  # a blank template must match nobody
    stretched: Floats = features / np.minimum(lengths, 1)
    return stretched
