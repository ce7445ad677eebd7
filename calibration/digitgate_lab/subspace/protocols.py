"""One random split of each protocol: the paper's two (its section 6), and the one that a door faces."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from digitgate.biometrics.arrays import Array, Floats
from digitgate.biometrics.subspace.code import packed, unpacked
from digitgate.biometrics.subspace.matching import Scoring, distances, lengthened
from digitgate_lab.curves import ranks_of
from digitgate_lab.dataset import Scan
from digitgate_lab.subspace.fitting import Finish, Projection, Vectors, as_printed, fit, rows_of
from digitgate_lab.subspace.projections import Classes
from digitgate_lab.trials import Mask, Trials

CLIENTS = 0.75  # of the people, in the paper's verification test; the rest are impostors
ABSENT_STEPS = "as in the paper", "short vectors lengthened", "and in 8 bits, as at a door"


@dataclass(frozen=True)
class Sample:
    """Every array has a row for each scan. A refused scan's vectors mean nothing, and it fails every attempt."""

    scans: Sequence[Scan]
    classes: Classes
    usable: Mask
    vectors: Vectors

    def some_people(self, share: float, random: Generator) -> Mask:
        people = random.permutation(np.unique(self.classes))
        return np.isin(self.classes, people[: round(share * len(people))])

    def half_of_each(self, random: Generator) -> Mask:
        """The larger half, where a person has an odd number of scans."""
        chosen = np.zeros(len(self.classes), bool)
        for person in np.unique(self.classes):
            own = random.permutation(np.flatnonzero(self.classes == person))
            chosen[own[: (len(own) + 1) // 2]] = True
        return chosen

    def trained(self, chosen: Mask, projection: Projection, *finishes: Finish) -> list[tuple[Floats, Scoring]]:
        """For each finish, every scan's features and their scoring, after one training on the chosen scans."""
        rows = chosen & self.usable
        fitted = fit(rows_of(self.vectors, rows), self.classes[rows], projection)
        features = fitted.space.project(self.vectors)
        return [(finish(features), fitted.scoring(finish)) for finish in finishes]


@dataclass(frozen=True)
class Identifications:
    attempts: int
    correct_by_region: Array
    ranks: Array  # of the fused score, for the attempts that got one

    @property
    def percents(self) -> list[float]:
        """Correct for each region, and then fused."""
        return [100 * int(count) / self.attempts for count in (*self.correct_by_region, (self.ranks == 1).sum())]


def identification(sample: Sample, projection: Projection, random: Generator) -> list[Identifications]:
    """Closed set: half of everybody's scans train and enrol, and 1-NN names the owner of each other scan.

    The first result is the paper's, and the second has short vectors lengthened.
    """
    chosen = sample.half_of_each(random)
    enrolled = chosen & sample.usable
    probes = ~chosen & sample.usable & np.isin(sample.classes, sample.classes[enrolled])
    owners, truth = sample.classes[enrolled], sample.classes[probes]
    results = []
    for features, scoring in sample.trained(chosen, projection, as_printed, lengthened):
        apart = distances(features[:, probes], features[:, enrolled])
        people, scores = _best_by_person(scoring.fuse(apart), owners)
        correct = (owners[apart.argmin(axis=-1)] == truth).sum(axis=-1)
        results.append(Identifications(int((~chosen).sum()), correct, ranks_of(scores, np.searchsorted(people, truth))))
    return results


def verification(sample: Sample, projection: Projection, random: Generator) -> tuple[Array, Array]:
    """Clients' and impostors' scores. Clients train and enrol with half their scans; impostors claim every client."""
    clients = sample.some_people(CLIENTS, random)
    chosen = clients & sample.half_of_each(random)
    ((features, scoring),) = sample.trained(chosen, projection, as_printed)
    enrolled, probes = chosen & sample.usable, ~chosen & sample.usable
    apart = distances(features[:, probes], features[:, enrolled])
    people, scores = _best_by_person(scoring.fuse(apart), sample.classes[enrolled])
    genuine = scores[sample.classes[probes][:, None] == people]
    refused = np.full((clients & ~chosen).sum() - len(genuine), -np.inf)
    return np.concatenate([refused, genuine]), scores[~clients[probes]].ravel()


def absent_people(sample: Sample, projection: Projection, random: Generator) -> list[Trials]:
    """Half the people train; all pairs of the others' single scans are compared, in each of the ABSENT_STEPS."""
    training = sample.some_people(0.5, random)
    (plain, printed), (long, door) = sample.trained(training, projection, as_printed, lengthened)
    absent = np.flatnonzero(~training & sample.usable)
    scans, plain, long = [sample.scans[row] for row in absent.tolist()], plain[:, absent], long[:, absent]
    on_cards = unpacked([packed(own) for own in long.swapaxes(0, 1)])
    once = np.tri(len(scans), k=-1, dtype=bool)
    return [
        Trials(scans, scans, np.where(once, scoring.fuse(distances(probes, templates)), np.float32("nan")))
        for scoring, probes, templates in ((printed, plain, plain), (door, long, long), (door, long, on_cards))
    ]


def _best_by_person(scores: Floats, owners: Classes) -> tuple[Classes, Array]:
    people = np.unique(owners)
    return people, np.column_stack([scores[:, owners == person].max(axis=1) for person in people])
