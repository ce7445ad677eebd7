"""Table I of the knuckle paper, its fusion rules, and what other readings of its recipe reach."""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from digitgate.biometrics.arrays import Array, Grey
from digitgate.biometrics.knuckle.frame import standard_frame
from digitgate.biometrics.knuckle.fusion import FUSIONS, VOTE, candidate, most_wins
from digitgate.biometrics.knuckle.pairwise import Kernel
from digitgate.biometrics.knuckle.reading import Reading
from digitgate.errors import DigitgateError
from digitgate_lab.dataset import Dataset, Scan
from digitgate_lab.knuckle import comparisons
from digitgate_lab.knuckle.machines import fit_machines
from digitgate_lab.knuckle.training import AT_A_DOOR, check_size, owners
from digitgate_lab.progress import tracked
from digitgate_lab.rates import Rate
from digitgate_lab.tables import Cell, Spread, Table

AS_PRINTED, FOR_A_DOOR = "As printed", "Scaled, evenly lit, aligned, lengthened (the door's)"
READINGS = {
    AS_PRINTED: Reading(),
    "Degree 2": Reading(Kernel(degree=2)),
    "Scaled": Reading(Kernel(scaled=True)),
    "Scaled, kernel offset 1": Reading(Kernel(offset=1, scaled=True)),
    "Scaled, linear kernel": Reading(Kernel(degree=1, scaled=True)),
    "Scaled, kernel offset 1, evenly lit": Reading(Kernel(offset=1, scaled=True), even_light=True),
    "Scaled, kernel offset 1, evenly lit, aligned": Reading(Kernel(offset=1, scaled=True), True, True),
    FOR_A_DOOR: AT_A_DOOR.reading,
}
OUTCOMES = ("DCT", "LBP", *FUSIONS)
SVM_ROWS = {"LBP": "LBP", "DCT": "DCT", "LBP + DCT": VOTE}
LEAST_PEOPLE = 3
MOST_REPEATS = 5


def tables(dataset: Dataset, seed: int, repeats: int) -> list[Table]:
    """Every picture is judged: as in the paper, none is refused for its quality."""
    scans, people, first_visit = _returning(dataset)
    frames = [standard_frame(scan.image()) for scan in tracked(scans, "Reading knuckles")]
    described = comparisons.describe(frames)

    def table_one(trains: Array, printed: dict[str, Rate]) -> dict[str, Rate]:
        named = comparisons.identify(described, np.flatnonzero(trains), np.flatnonzero(~trains), people, seed)
        others = {method: _rate(names, people[~trains]) for method, names in named.items()}
        return others | {row: printed[outcome] for row, outcome in SVM_ROWS.items()}

    readings = {name: _svm_rates(frames, people, first_visit, reading) for name, reading in READINGS.items()}
    stated = table_one(first_visit, readings[AS_PRINTED])
    random = np.random.default_rng(seed)
    splits = [_mixed(first_visit, people, random) for _ in range(min(repeats, MOST_REPEATS))]
    mixed = [table_one(trains, _svm_rates(frames, people, trains, Reading())) for trains in splits]

    first_table: dict[str, list[Cell]] = {
        row: [rate, Spread.of(split[row].percent or 0 for split in mixed)] for row, rate in stated.items()
    }
    shown = ("DCT", "LBP", VOTE, AT_A_DOOR.fusion)
    return [
        Table(
            "Table I: knuckle identification",
            f"Rank-1 among the {people[-1] + 1} people, of {len(dataset.people)}, who have two pictures from a first "
            "visit and one from a later one. The paper's protocol trains on the first visit and tests on the rest. "
            f"The other trains on as many pictures, drawn from all visits ({len(splits)} draws), which is easier.",
            ["The paper's protocol", "Visits mixed"],
            first_table,
        ),
        Table(
            "Fusing the DCT and LBP machines",
            "Rank-1 in the paper's protocol, by rule and normalisation.",
            [AS_PRINTED, "The door's reading"],
            {fusion: [readings[AS_PRINTED][fusion], readings[FOR_A_DOOR][fusion]] for fusion in FUSIONS},
        ),
        Table(
            "Readings of the recipe",
            "Rank-1 in the paper's protocol, with other feature scaling, kernels and alignment.",
            list(shown),
            {name: [rates[outcome] for outcome in shown] for name, rates in readings.items()},
        ),
    ]


def _returning(dataset: Dataset) -> tuple[list[Scan], Array, Array]:
    """The scans that the protocol can use, by person; each one's person; and whether it is of a first visit."""
    first = set(dataset.by_visit()[0])
    groups = [own for own in dataset.people.values() if 2 <= len(first.intersection(own)) < len(own)]
    if len(groups) < LEAST_PEOPLE:
        raise DigitgateError(
            f"the knuckle paper's protocol needs {LEAST_PEOPLE} people with two pictures from a first visit and one "
            f"from a later one, and {dataset.folder} has {len(groups)}: give the visits in labels.csv"
        )
    scans = [scan for own in groups for scan in own]
    check_size(len(scans))
    return scans, owners(groups), np.array([scan in first for scan in scans])


def _mixed(trains: Array, people: Array, random: np.random.Generator) -> Array:
    """Shuffles, within each person, which scans train."""
    shuffled: Array = trains[np.lexsort((random.random(len(people)), people))]
    return shuffled


def _svm_rates(frames: Sequence[Grey], people: Array, trains: Array, reading: Reading) -> dict[str, Rate]:
    machines = fit_machines(list(compress(frames, trains)), people[trains], reading)
    named = []
    for frame in tracked(list(compress(frames, ~trains)), "Testing the SVMs"):
        features = reading.describe(frame)
        dct, lbp = (machine.margins(shifts) for machine, shifts in zip(machines, features, strict=True))
        named.append([most_wins(dct), most_wins(lbp), *(candidate(dct, lbp, fusion) for fusion in FUSIONS)])
    return {
        outcome: _rate(names, people[~trains]) for outcome, names in zip(OUTCOMES, np.transpose(named), strict=True)
    }


def _rate(named: Array, truth: Array) -> Rate:
    return Rate.of(named == truth, independent=len(set(truth)))
