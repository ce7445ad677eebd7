"""The four-finger paper's tables and figures, and what its methods do for people absent from training."""

from collections.abc import Callable, Iterable
from functools import partial
from itertools import product
from typing import TypeVar, get_args

import numpy as np

from digitgate.biometrics.subspace.light import Light
from digitgate.biometrics.subspace.method import Geometry
from digitgate.errors import DigitgateError
from digitgate_lab.curves import MOST_RANKS, ErrorCurve, cumulative_match
from digitgate_lab.dataset import Dataset
from digitgate_lab.progress import tracked
from digitgate_lab.rates import Rate, equal_error
from digitgate_lab.studies import Study
from digitgate_lab.subspace.fitting import PROJECTIONS, Projection
from digitgate_lab.subspace.projections import pca
from digitgate_lab.subspace.protocols import Sample, absent_people, identification, verification
from digitgate_lab.subspace.samples import WIDTHS, Cuttings, at_most_paper_size, compact
from digitgate_lab.tables import Cell, Spread, Table
from digitgate_lab.trials import Trials

Result = TypeVar("Result")
Splits = list[np.random.SeedSequence]

FEWEST_PEOPLE = 8  # with three scans each, so that two train and one tests
COMPONENTS = (10, 20, 30, 50, 100, 200, 300, 500, 920)
ROWS = [*(f"{kind}, finger {n}" for kind in ("Fingerprint", "Digitprint") for n in range(1, 5)), "Fusion of all eight"]
PICTURES = {"PCA": "Eigen-images", "MDF through c": "MDF images", "RD-LDA": "RD-Fisher-images"}


def experiments(title: str, everybody: Dataset, seed: int, repeats: int) -> Study:
    dataset = at_most_paper_size(everybody, np.random.default_rng(seed))
    cuttings = Cuttings.of(dataset)
    if (enough := sum(len(own) > 2 for own in cuttings.regions.by_person(dataset.scans))) < FEWEST_PEOPLE:
        raise DigitgateError(f"too few people: they need {FEWEST_PEOPLE} with three usable scans each, not {enough}")
    pixels = cuttings.sample(Geometry())
    sample, splits = compact(pixels), np.random.SeedSequence(seed).spawn(repeats)
    study = Study(title)
    if len(dataset.scans) < len(everybody.scans):
        study.notes.append(f"the paper's experiments use {len(dataset.scans):,} scans, drawn at random to its own size")
    study.tables.append(_components(sample, splits[0]))
    study.tables.append(_identification(sample, splits, study.match_curves))
    study.tables.append(_verification(sample, splits, study.error_curves))
    study.tables.append(_absent(sample, splits))
    study.tables.append(_variants(cuttings, splits))
    for method, name in PICTURES.items():
        study.bases[name] = pixels.fit(pixels.usable, PROJECTIONS[method], directions=False)[0].bases
    return study


def _components(sample: Sample, split: np.random.SeedSequence) -> Table:
    most = int((sample.half_of_each(np.random.default_rng(split)) & sample.usable).sum()) - 1
    counts = [*(count for count in COMPONENTS if count < most), most]

    def first(count: int) -> Projection:
        return lambda samples, _: pca(samples, count)

    runs = [identification(sample, first(count), np.random.default_rng(split)) for count in tracked(counts, "Table II")]
    return Table(
        "Table II: correct identifications by the number of PCA coefficients",
        f"One random split: half of everybody's scans train and enrol, and the other {runs[0].attempts:,} test. "
        "A refused scan counts as wrong. Fingers are numbered from left to right as they lie in the scan.",
        [str(count) for count in counts],
        {row: [run.percents[place] for run in runs] for place, row in enumerate(ROWS)},
    )


def _identification(sample: Sample, splits: Splits, curves: dict[str, list[float]]) -> Table:
    rows: dict[str, list[Cell]] = {row: [] for row in (*ROWS, "Fusion, all splits", "Fusion, unit-length features")}
    people = len(set(sample.classes))
    for name, projection in PROJECTIONS.items():
        runs = _repeated(partial(identification, sample, projection), splits, f"Table III, {name}")
        units = _repeated(partial(identification, sample, projection, directions=True), splits, f"Table III, {name}")
        ranks, attempts = np.concatenate([run.ranks for run in runs]), sum(run.attempts for run in runs)
        cells: list[Cell] = [Spread.of(percents) for percents in zip(*(run.percents for run in runs), strict=True)]
        cells += [Rate(int((ranks == 1).sum()), attempts, people), Spread.of(run.percents[-1] for run in units)]
        for row, cell in zip(rows.values(), cells, strict=True):
            row.append(cell)
        curves[name] = cumulative_match(ranks, attempts, min(MOST_RANKS, people))
    caption = f"As Table II: the mean and deviation of {len(splits)} splits. The last row matches as a door does."
    return Table("Table III: correct identifications by method", caption, list(PROJECTIONS), rows)


def _verification(sample: Sample, splits: Splits, curves: dict[str, ErrorCurve]) -> Table:
    rows: dict[str, list[Cell]] = {}
    for name, projection in PROJECTIONS.items():
        runs = _repeated(partial(verification, sample, projection), splits, f"Verification, {name}")
        genuine, impostor = (np.concatenate(scores) for scores in zip(*runs, strict=True))
        rows[name] = [_spread(equal_error(*run) for run in runs), f"{genuine.size:,}", f"{impostor.size:,}"]
        curves[name] = ErrorCurve.of(genuine, impostor)
    return Table(
        "Verification in the paper's protocol",
        "Three people in four train and enrol with half their scans; the others are impostors. A refused scan counts "
        "as a rejection. The attempts, and the curves below, pool all splits.",
        ["Equal error rate", "Client attempts", "Impostor attempts"],
        rows,
    )


def _absent(sample: Sample, splits: Splits) -> Table:
    columns = []
    for name, projection in PROJECTIONS.items():
        (plain,), (unit, card) = (
            zip(
                *_repeated(partial(absent_people, sample, projection, directions=directions), splits, name), strict=True
            )
            for directions in (False, True)
        )
        columns.append([measure(runs) for measure in (_all_pairs, _across_visits) for runs in (plain, unit, card)])
    rows = product(("All pairs", "Across visits"), ("as in the paper", "unit length", "unit length in 8 bits (a door)"))
    return Table(
        "Equal error rates for people absent from training",
        f"Half the people train, and the others' scans are compared one against one; {len(splits)} splits. "
        f"Refused scans have no score and come on top: {Rate.of(~sample.usable)}.",
        list(PROJECTIONS),
        {", ".join(row): [column[place] for column in columns] for place, row in enumerate(rows)},
    )


def _variants(cuttings: Cuttings, splits: Splits) -> Table:
    rows: dict[str, list[Cell]] = {}
    for (width, fraction), light in product(WIDTHS.items(), get_args(Light)):
        sample, name = compact(cuttings.sample(Geometry(fraction, light))), f"{width}, {light}"
        closed = _repeated(partial(identification, sample, PROJECTIONS["RD-LDA"]), splits, name)
        rows[name] = [
            Spread.of(sum(run.percents[4:8]) / 4 for run in closed),
            Spread.of(run.percents[-1] for run in closed),
        ]
        for method in "PCA", "RD-LDA":
            absent = _repeated(partial(absent_people, sample, PROJECTIONS[method], directions=True), splits, name)
            rows[name].append(_all_pairs(run[-1] for run in absent))
    return Table(
        "Digitprint width and light normalisation",
        "L is the finger's length. The other tables use L/6 and contrast enhancement. RD-LDA identifies, as in "
        "Table III; equal error rates are for all pairs of people absent from training, matched as a door does.",
        [
            "Identified by one digitprint",
            "Identified by all eight",
            "Equal error rate, PCA",
            "Equal error rate, RD-LDA",
        ],
        rows,
    )


def _repeated(protocol: Callable[[np.random.Generator], Result], splits: Splits, description: str) -> list[Result]:
    """Every method meets the same splits."""
    return [protocol(np.random.default_rng(split)) for split in tracked(splits, description)]


def _all_pairs(runs: Iterable[Trials]) -> Cell:
    return _spread(equal_error(run.genuine, run.impostor) for run in runs)


def _across_visits(runs: Iterable[Trials]) -> Cell:
    return _spread(equal_error(run.genuine_on_other_visits, run.impostor) for run in runs)


def _spread(percents: Iterable[float | None]) -> Cell:
    measured = [percent for percent in percents if percent is not None]
    return Spread.of(measured) if measured else None
