"""How one model does on one folder of scans."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from digitgate.biometrics.arrays import Array
from digitgate.biometrics.model import Model, Probe
from digitgate.errors import DigitgateError
from digitgate_lab.curves import MOST_RANKS, ErrorCurve, Histogram, cumulative_match, ranks_of
from digitgate_lab.dataset import Dataset
from digitgate_lab.rates import Rate, equal_error
from digitgate_lab.tables import Cell, Table
from digitgate_lab.trials import Acquired, Trials, acquire, all_pairs, compare, look_alikes

CAPTION = (
    "In brackets: the count, and a 95% interval that takes each person, or each pair of people, as one trial. "
    "A refused scan counts against its holder everywhere but in the equal error rates, which need a score."
)


@dataclass(frozen=True)
class Evaluation:
    eer: float
    rank_1: float
    model: str
    method: str
    threshold: float
    people: int
    scans: int
    refused: Rate
    false_accepts: Rate
    false_rejects: Rate
    notes: list[str]
    tables: list[Table]
    error_curves: dict[str, ErrorCurve]
    match_curves: dict[str, list[float]]
    histogram: Histogram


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
        return Rate(int((self.ranks == 1).sum()), attempts, self._returning)

    def false_rejects(self, *, across_visits: bool = False) -> Rate:
        pairs = (pair for own in self.dataset.people.values() for pair in combinations(own, 2))
        owners = [one.subject for one, other in pairs if one.visit != other.visit or not across_visits]
        return self._rejected(self.pairs.genuine_on_other_visits if across_visits else self.pairs.genuine, owners)

    def rows(self) -> dict[str, Cell]:
        strangers, later = self.pairs.impostor, [scan.subject for scan in self.dataset.by_visit()[1]]
        return {
            "Scans refused": self.refused,
            "Rank 1, the first scan enrols": self.rank_1,
            "All pairs: equal error rate": equal_error(self.pairs.genuine, strangers),
            "All pairs: strangers accepted": self.pairs.false_accepts(self.threshold),
            "All pairs: holders rejected": self.false_rejects(),
            "Pairs across visits: equal error rate": equal_error(self.pairs.genuine_on_other_visits, strangers),
            "Pairs across visits: holders rejected": self.false_rejects(across_visits=True),
            "First visit enrols: equal error rate": equal_error(self.returns.genuine, self.returns.impostor),
            "First visit enrols: strangers accepted": self.returns.false_accepts(self.threshold),
            "First visit enrols: holders rejected": self._rejected(self.returns.genuine, later),
        }

    @property
    def _returning(self) -> int:
        return sum(len(own) > 1 for own in self.dataset.people.values())

    def _rejected(self, scores: Array, owners: list[str]) -> Rate:
        return Rate(len(owners) - int((scores >= np.float64(self.threshold)).sum()), len(owners), len(set(owners)))


def evaluate(model: Model, dataset: Dataset) -> tuple[Evaluation, Trials]:
    """The figures, and the pairs of single scans behind them."""
    encoded = acquire(dataset, model.encode)
    notes = [*dataset.notes, *encoded.notes]
    people = encoded.by_person(dataset.scans)
    if len(people) < 2 or max(map(len, people)) < 2:
        raise DigitgateError(
            f"too few people in {dataset.folder}: {len(people)} with a scan that {model.name} can use. "
            "An evaluation needs two, and one of them twice" + "".join(f"\n  {line}" for line in notes)
        )
    first_visit, later = dataset.by_visit()
    everyone = Outcomes(
        dataset,
        encoded,
        model.threshold,
        pairs := all_pairs(model, encoded, dataset.scans),
        compare(model, encoded, [own[:1] for own in people], [scan for own in people for scan in own[1:]]),
        compare(model, encoded, encoded.by_person(first_visit), [scan for scan in later if scan in encoded.taken]),
    )
    groups = {"Everyone": everyone}
    known = set(model.manifest.trained_on)
    if trained := {scan.subject for scan in dataset.scans if scan.digest in known}:
        notes.append(f"the model was trained on {len(trained)} of these people, whose figures flatter it")
        groups["Absent from training"] = everyone.among(dataset.people.keys() - trained)
    columns = [group.rows() for group in groups.values()]
    rows = {row: [column[row] for column in columns] for row in columns[0]}
    curves = {"All pairs": ErrorCurve.of(pairs.genuine, pairs.impostor)}
    if pairs.genuine_on_other_visits.size:
        curves["Across visits"] = ErrorCurve.of(pairs.genuine_on_other_visits, pairs.impostor)
    matches = cumulative_match(everyone.ranks, everyone.rank_1.trials, min(MOST_RANKS, len(people)))
    evaluation = Evaluation(
        eer=equal_error(pairs.genuine, pairs.impostor) or 0.0,
        rank_1=matches[0],
        model=model.name,
        method=model.method,
        threshold=model.threshold,
        people=len(dataset.people),
        scans=len(dataset.scans),
        refused=everyone.refused,
        false_accepts=pairs.false_accepts(model.threshold),
        false_rejects=everyone.false_rejects(),
        notes=notes + look_alikes(pairs),
        tables=[Table(f"{model.name}, at its threshold of {model.threshold:.4g}", CAPTION, list(groups), rows)],
        error_curves=curves,
        match_curves={"The first scan enrols": matches},
        histogram=Histogram.of(pairs.genuine, pairs.impostor),
    )
    return evaluation, pairs
