"""Scores read as rates. Attempts that got no score, since a scan was refused, count against their holder."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from digitgate.biometrics.arrays import Array
from digitgate.biometrics.model import Probe
from digitgate_lab.curves import ranks_of
from digitgate_lab.dataset import Dataset, Scan
from digitgate_lab.rates import Rate, equal_error_rate
from digitgate_lab.tables import Cell
from digitgate_lab.trials import Acquired, Trials


@dataclass(frozen=True)
class Outcomes:
    """Every score of a group of people, read as rates at one threshold."""

    dataset: Dataset
    encoded: Acquired[Probe]
    threshold: float
    pairs: Trials
    firsts: Trials  # each person's first usable scan enrols; all their others probe
    returns: Trials  # each person's first visit enrols; later visits probe

    def among(self, subjects: Collection[str]) -> "Outcomes":
        pairs, firsts, returns = (each.among(subjects, subjects) for each in (self.pairs, self.firsts, self.returns))
        return Outcomes(self.dataset.only(subjects), self.encoded, self.threshold, pairs, firsts, returns)

    @property
    def refused(self) -> Rate:
        return Rate.of([scan in self.encoded.refused for scan in self.dataset.scans], len(self.dataset.people))

    @property
    def ranks(self) -> Array:
        return (
            ranks_of(self.firsts.scores, self.firsts.same_person.argmax(axis=1)) if self.firsts.probes else np.empty(0)
        )

    @property
    def rank_1(self) -> Rate:
        attempts = len(self.dataset.scans) - len(self.firsts.enrolled)
        returning = sum(len(own) > 1 for own in self.dataset.people.values())
        return Rate(int((self.ranks == 1).sum()), attempts, returning)

    @property
    def false_rejects(self) -> Rate:
        return self._rejected(self.pairs.genuine, [one.subject for one, _ in self._own_pairs])

    def rows(self) -> dict[str, Cell]:
        paired = [one.subject for one, _ in self._own_pairs]
        across = [one.subject for one, other in self._own_pairs if one.visit != other.visit]
        later = [scan.subject for scan in self.dataset.by_visit()[1]]
        rows: dict[str, Cell] = {"Scans refused": self.refused, "Rank 1, the first scan enrols": self.rank_1}
        for name, trials, genuine, owners in (
            ("All pairs", self.pairs, self.pairs.genuine, paired),
            ("Pairs across visits", self.pairs, self.pairs.genuine_on_other_visits, across),
            ("First visit enrols", self.returns, self.returns.genuine, later),
        ):
            if owners or name == "All pairs":
                rows[f"{name}: equal error rate"] = equal_error_rate(genuine, trials.impostor, len(set(owners)))
                rows[f"{name}: strangers accepted"] = trials.false_accepts(self.threshold)
                rows[f"{name}: holders rejected"] = self._rejected(genuine, owners)
        return rows

    @property
    def _own_pairs(self) -> list[tuple[Scan, Scan]]:
        return [pair for own in self.dataset.people.values() for pair in combinations(own, 2)]

    def _rejected(self, scores: Array, owners: list[str]) -> Rate:
        """`owners` has an entry for each attempt, whether or not it got a score."""
        return Rate(len(owners) - int((scores >= np.float64(self.threshold)).sum()), len(owners), len(set(owners)))
