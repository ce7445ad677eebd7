"""One random split of each protocol: the paper's two (its section 6), and the one that a door faces."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from digitgate.biometrics.arrays import Array, Floats
from digitgate.biometrics.subspace.code import packed, unpacked
from digitgate.biometrics.subspace.matching import Scoring, distances
from digitgate_lab.curves import ranks_of
from digitgate_lab.dataset import Scan
from digitgate_lab.subspace.fitting import Projection, Space, Vectors, fit, rows_of
from digitgate_lab.subspace.projections import Classes
from digitgate_lab.trials import Mask, Trials

CLIENTS = 0.75  # of the people, in the paper's verification test; the rest are impostors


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

    def trained(self, chosen: Mask, projection: Projection, *, as_door: bool) -> tuple[Floats, Scoring]:
        """Every scan's features, after training on the chosen ones."""
        space, scoring = self.fit(chosen, projection, as_door=as_door)
        return space.project(self.vectors), scoring

    def fit(self, chosen: Mask, projection: Projection, *, as_door: bool) -> tuple[Space, Scoring]:
        rows = chosen & self.usable
        return fit(rows_of(self.vectors, rows), self.classes[rows], projection, as_door=as_door)


@dataclass(frozen=True)
class Identifications:
    attempts: int
    correct_by_region: Array
    ranks: Array  # of the fused score, for the attempts that got one

    @property
    def percents(self) -> list[float]:
        """Correct for each region, and then fused."""
        return [100 * int(count) / self.attempts for count in (*self.correct_by_region, (self.ranks == 1).sum())]


def identification(
    sample: Sample, projection: Projection, random: Generator, *, as_door: bool = False
) -> Identifications:
    """Closed set: half of everybody's scans train and enrol, and 1-NN names the owner of each other scan."""
    chosen = sample.half_of_each(random)
    features, scoring = sample.trained(chosen, projection, as_door=as_door)
    enrolled = chosen & sample.usable
    probes = ~chosen & sample.usable & np.isin(sample.classes, sample.classes[enrolled])
    owners, truth = sample.classes[enrolled], sample.classes[probes]
    apart = distances(features[:, probes], features[:, enrolled])
    people, scores = _best_by_person(scoring.fuse(apart), owners)
    correct = (owners[apart.argmin(axis=-1)] == truth).sum(axis=-1)
    return Identifications(int((~chosen).sum()), correct, ranks_of(scores, np.searchsorted(people, truth)))


def verification(sample: Sample, projection: Projection, random: Generator) -> tuple[Array, Array]:
    """Clients' and impostors' scores. Clients train and enrol with half their scans; impostors claim every client."""
    clients = sample.some_people(CLIENTS, random)
    chosen = clients & sample.half_of_each(random)
    features, scoring = sample.trained(chosen, projection, as_door=False)
    enrolled, probes = chosen & sample.usable, ~chosen & sample.usable
    apart = distances(features[:, probes], features[:, enrolled])
    people, scores = _best_by_person(scoring.fuse(apart), sample.classes[enrolled])
    genuine = scores[sample.classes[probes][:, None] == people]
    refused = np.full((clients & ~chosen).sum() - len(genuine), -np.inf)
    return np.concatenate([refused, genuine]), scores[~clients[probes]].ravel()


def absent_people(sample: Sample, projection: Projection, random: Generator, *, as_door: bool) -> list[Trials]:
    """Half the people train; all pairs of the others' single scans are compared.

    With `as_door`, a second result follows: the same pairs with the template quantised as on a card.
    """
    training = sample.some_people(0.5, random)
    features, scoring = sample.trained(training, projection, as_door=as_door)
    absent = np.flatnonzero(~training & sample.usable)
    scans, probes = [sample.scans[row] for row in absent.tolist()], features[:, absent]
    once = np.tri(len(scans), k=-1, dtype=bool)
    return [
        Trials(scans, scans, np.where(once, scoring.fuse(distances(probes, templates)), np.float32("nan")))
        for templates in ([probes, unpacked([packed(own) for own in probes.swapaxes(0, 1)])] if as_door else [probes])
    ]


def _best_by_person(scores: Floats, owners: Classes) -> tuple[Classes, Array]:
    people = np.unique(owners)
    return people, np.column_stack([scores[:, owners == person].max(axis=1) for person in people])
