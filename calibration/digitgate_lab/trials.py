"""Comparing many scans through a model's own `encode`, `enrol` and `scores`."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from digitgate.audit import printable
from digitgate.biometrics.arrays import Array, Floats, Grey
from digitgate.biometrics.model import Model, Probe
from digitgate.biometrics.retry import Reason, Retry
from digitgate.errors import DigitgateError
from digitgate_lab.dataset import Dataset, Scan
from digitgate_lab.listing import grouped
from digitgate_lab.progress import in_parallel
from digitgate_lab.rates import Rate

Value = TypeVar("Value")
Mask = NDArray[np.bool_]
TEMPLATES_AT_ONCE = 256
FAR_OUT = 8  # interquartile ranges above the median stranger: about 11 deviations


@dataclass(frozen=True)
class Acquired(Generic[Value]):
    """What each scan gave, or why it gave nothing."""

    taken: dict[Scan, Value]
    refused: dict[Scan, Reason]

    @property
    def notes(self) -> list[str]:
        return [
            f"refused as a door would refuse them ({self.refused[own[0]]}): {', '.join(scan.file for scan in own)}"
            for own in grouped(self.refused, self.refused.get)
        ]

    def shortage(self, what: str) -> DigitgateError:
        """Too few people, and the refused scans that may be why."""
        return DigitgateError("\n  ".join([f"too few people: {what}", *map(printable, self.notes)]))

    def by_person(self, scans: Sequence[Scan]) -> list[list[Scan]]:
        return grouped((scan for scan in scans if scan in self.taken), lambda scan: scan.subject)


def acquire(dataset: Dataset, encode: Callable[[Grey], Value], description: str = "Encoding") -> Acquired[Value]:
    def attempt(scan: Scan) -> Value | Reason:
        try:
            return encode(scan.image())
        except Retry as retry:
            return retry.reason

    results = dict(zip(dataset.scans, in_parallel(attempt, dataset.scans, description), strict=True))
    return Acquired(
        {scan: result for scan, result in results.items() if not isinstance(result, Reason)},
        {scan: result for scan, result in results.items() if isinstance(result, Reason)},
    )


@dataclass(frozen=True)
class Trials:
    """A row for each probe and a column for each template, which is named by its first scan."""

    probes: Sequence[Scan]
    enrolled: Sequence[Scan]
    scores: Floats  # NaN where the two were not compared

    @cached_property
    def same_person(self) -> Mask:
        return self._agree(lambda scan: scan.subject)

    @cached_property
    def holders(self) -> Mask:
        return self.same_person & ~np.isnan(self.scores)

    @cached_property
    def strangers(self) -> Mask:
        return ~self.same_person & ~np.isnan(self.scores)

    @property
    def genuine(self) -> Floats:
        return self.scores[self.holders]

    @property
    def genuine_on_other_visits(self) -> Floats:
        return self.scores[self.holders & ~self._agree(lambda scan: scan.visit)]

    @property
    def impostor(self) -> Floats:
        return self.scores[self.strangers]

    @cached_property
    def pairs_of_people(self) -> int:
        """The independent trials among the strangers' scores: more scans of the same two people add none."""
        probing, enrolled = {scan.subject for scan in self.probes}, {scan.subject for scan in self.enrolled}
        both = len(probing & enrolled)
        return len(probing) * len(enrolled) - both * (both + 1) // 2

    def false_accepts(self, threshold: float) -> Rate:
        return Rate.of(self.impostor >= np.float64(threshold), self.pairs_of_people)

    def among(self, probing: Collection[str], enrolled: Collection[str]) -> "Trials":
        rows = [row for row, scan in enumerate(self.probes) if scan.subject in probing]
        columns = [column for column, scan in enumerate(self.enrolled) if scan.subject in enrolled]
        scores = self.scores[np.ix_(rows, columns)]
        return Trials([self.probes[row] for row in rows], [self.enrolled[column] for column in columns], scores)

    def worst(self, count: int, *, of_strangers: bool) -> list[tuple[Scan, Scan, float]]:
        """The strangers most alike, or the holders least alike: the enrolled scan, the probe and their score."""
        places = np.flatnonzero(self.strangers if of_strangers else self.holders)
        order = self.scores.ravel()[places] * (-1 if of_strangers else 1)
        rows, columns = np.unravel_index(places[np.argsort(order, kind="stable")[:count]], self.scores.shape)
        pairs = zip(rows.tolist(), columns.tolist(), strict=True)
        return [(self.enrolled[c], self.probes[r], float(self.scores[r, c])) for r, c in pairs]

    def _agree(self, label: Callable[[Scan], str]) -> Mask:
        codes = np.unique([label(scan) for scan in (*self.probes, *self.enrolled)], return_inverse=True)[1]
        agree: Mask = codes[: len(self.probes), None] == codes[len(self.probes) :]
        return agree


def compare(
    model: Model,
    encoded: Acquired[Probe],
    enrolments: Sequence[Sequence[Scan]],
    probes: Sequence[Scan],
    wanted: Mask | None = None,
) -> Trials:
    """Each probe against each enrolment, where wanted. No scan meets a template that it is part of."""
    templates = [model.enrol([encoded.taken[scan] for scan in own]) for own in enrolments]
    part_of = {scan: column for column, own in enumerate(enrolments) for scan in own}
    scores = np.full((len(probes), len(templates)), np.nan, np.float32)

    def fill(row: int) -> None:
        columns: Array = np.arange(len(templates)) if wanted is None else np.flatnonzero(wanted[row])
        columns = columns[columns != part_of.get(probes[row], -1)]
        for start in range(0, len(columns), TEMPLATES_AT_ONCE):
            some = columns[start : start + TEMPLATES_AT_ONCE]
            scores[row, some] = model.scores([templates[column] for column in some], encoded.taken[probes[row]])

    in_parallel(fill, range(len(probes)), "Comparing")
    return Trials(probes, [own[0] for own in enrolments], scores)


def all_pairs(model: Model, encoded: Acquired[Probe], scans: Sequence[Scan]) -> Trials:
    """Every two scans once: the earlier one enrols."""
    taken = [scan for scan in scans if scan in encoded.taken]
    return compare(model, encoded, [[scan] for scan in taken], taken, np.tri(len(taken), k=-1, dtype=bool))


def look_alikes(trials: Trials) -> list[str]:
    """Names strangers who score far beyond all others: most likely one person, filed twice."""
    low, middle, high = np.quantile(trials.impostor, [0.25, 0.5, 0.75])
    count = int((trials.impostor > middle + FAR_OUT * (high - low)).sum()) if high > low else 0
    pairs: dict[frozenset[str], str] = {}
    for one, other, _ in trials.worst(count, of_strangers=True):
        pairs.setdefault(frozenset((one.subject, other.subject)), f"{one.file} and {other.file}")
    return [f"as alike as one person's scans, so check the labels: {'; '.join(pairs.values())}"] if pairs else []
