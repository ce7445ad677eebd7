"""A folder's scans as the vectors that the paper's experiments start from."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from digitgate.biometrics.arrays import Array, Grey
from digitgate.biometrics.subspace.light import normalised
from digitgate.biometrics.subspace.method import Geometry
from digitgate.biometrics.subspace.regions import PRINTED_WIDTH, SHAPES, SQUARE_PIXEL_WIDTH, cut_regions, sighted
from digitgate_lab.dataset import Dataset
from digitgate_lab.subspace.projections import pca
from digitgate_lab.subspace.protocols import Sample
from digitgate_lab.subspace.training import classes_of
from digitgate_lab.trials import Acquired, acquire

PAPER_PEOPLE, PAPER_SCANS_EACH = 184, 10
WIDTHS = {"L/6": SQUARE_PIXEL_WIDTH, "L/2.3": PRINTED_WIDTH}


def at_most_paper_size(dataset: Dataset, random: Generator) -> Dataset:
    """Hundreds of trainings follow, each cubic in the number of scans."""
    people = list(dataset.people.values())
    kept = {
        people[person][scan]
        for person in random.permutation(len(people))[:PAPER_PEOPLE]
        for scan in random.permutation(len(people[person]))[:PAPER_SCANS_EACH]
    }
    return replace(dataset, scans=tuple(scan for scan in dataset.scans if scan in kept))


@dataclass(frozen=True)
class Cuttings:
    dataset: Dataset
    regions: Acquired[dict[float, list[Array]]]  # by digitprint width

    @classmethod
    def of(cls, dataset: Dataset) -> "Cuttings":
        def cut(scan: Grey) -> dict[float, list[Array]]:
            pyramid, hand = sighted(scan)
            return {width: cut_regions(pyramid, hand, width) for width in WIDTHS.values()}

        return cls(dataset, acquire(dataset, cut, "Cutting regions"))

    def sample(self, geometry: Geometry) -> Sample:
        scans, taken = self.dataset.scans, self.regions.taken
        vectors = [np.zeros((len(scans), rows * columns), np.float32) for rows, columns in SHAPES]
        for row, scan in enumerate(scans):
            for region, pixels in enumerate(taken[scan][geometry.digitprint_width] if scan in taken else ()):
                vectors[region][row] = normalised(pixels, geometry.light)
        return Sample(scans, classes_of(scans), np.array([scan in taken for scan in scans]), vectors)


def compact(sample: Sample) -> Sample:
    """The same points, in axes of the space that they span. No distance changes, so no result does; it is quicker."""
    return replace(sample, vectors=[own @ pca(own.astype(np.float64), len(own)) for own in sample.vectors])
