"""One-against-one polynomial SVMs, as plain arrays."""

from dataclasses import dataclass

import numpy as np
from msgspec import Struct

from digitgate.biometrics.arrays import Array


class Kernel(Struct, frozen=True, forbid_unknown_fields=True):
    """(x . z / length + offset) ** degree. The defaults are the paper's degree with LIBSVM's own settings."""

    degree: int = 3
    offset: float = 0
    scaled: bool = False
    """Whether features are standardised, and each vector then brought to unit power."""
    lengthened: bool = False
    """Whether a probe is lengthened until it is as like its nearest training scan as that scan is like itself.

    A scan from another visit is far from all training scans, and the machines' biases would outvote it.
    """


@dataclass(frozen=True)
class Space:
    """The training scans that a probe is held against."""

    kernel: Kernel
    centre: Array
    spread: Array
    support: Array

    def scale(self, vectors: Array) -> Array:
        if not self.kernel.scaled:
            return vectors.astype(np.float64)
        standard = (vectors - self.centre) / self.spread
        scaled: Array = standard / np.sqrt(np.mean(standard * standard, axis=1, keepdims=True) + 1e-12)
        return scaled

    def likeness(self, shifts: Array) -> Array:
        """The kernel's value with each training scan, at whichever of the probe's shifts suits that scan best."""
        products = (self.scale(shifts) @ self.support.T).max(axis=0).astype(np.float64) / self.support.shape[1]
        if self.kernel.lengthened:
            products /= max(products.max(), 1e-6)
        values: Array = (products + self.kernel.offset) ** self.kernel.degree
        return values


@dataclass(frozen=True)
class Contests:
    """An SVM for each pair of people."""

    firsts: Array
    """Where each person's training scans begin."""
    weights: Array
    """By training scan and person: the scan's weight when its own person meets that one."""
    biases: Array

    def margins(self, likeness: Array) -> Array:
        """Row i, column j is positive where i beats j."""
        support = np.add.reduceat(likeness[:, None] * self.weights, self.firsts)
        margins: Array = support - support.T + self.biases
        return margins


@dataclass(frozen=True)
class Machine:
    space: Space
    contests: Contests

    def margins(self, shifts: Array) -> Array:
        return self.contests.margins(self.space.likeness(shifts))
