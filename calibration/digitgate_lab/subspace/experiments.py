"""The four-finger paper's tables and figures, and what its methods do for people absent from training."""

from functools import partial

import numpy as np

from digitgate.biometrics.subspace.method import Geometry
from digitgate.errors import DigitgateError
from digitgate_lab.curves import MOST_RANKS, ErrorCurve, cumulative_match
from digitgate_lab.dataset import Dataset
from digitgate_lab.progress import in_parallel
from digitgate_lab.rates import Rate, equal_error
from digitgate_lab.studies import Study
from digitgate_lab.subspace.door_tables import absent_table, variants_table
from digitgate_lab.subspace.fitting import PCA_COMPONENTS, PROJECTIONS, rows_of, space_of
from digitgate_lab.subspace.fusion import crease_pairs, fusion_table
from digitgate_lab.subspace.projections import pca
from digitgate_lab.subspace.protocols import Identifications, Sample, absent_people, identification, verification
from digitgate_lab.subspace.samples import Cuttings, at_most_paper_size, compact
from digitgate_lab.subspace.splits import Splits, repeated, spread
from digitgate_lab.tables import Cell, Spread, Table
from digitgate_lab.trials import Trials

FEWEST_PEOPLE = 8  # with three scans each, so that two train and one tests
COMPONENTS = (10, 20, 30, 50, 100, 200, 300, 500, 920)
ROWS = [*(f"{kind}, finger {n}" for kind in ("Fingerprint", "Digitprint") for n in range(1, 5)), "Fusion of all eight"]
PICTURES = {"PCA": "Eigen-images", "MDF through c": "MDF images", "RD-LDA": "RD-Fisher-images"}


def experiments(title: str, everybody: Dataset, seed: int, repeats: int, crease: Trials | None) -> Study:
    """`crease` is that method's scores for all pairs, if they are at hand."""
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
    absent = {
        name: repeated(partial(absent_people, sample, projection), splits, f"Absent people, {name}")
        for name, projection in PROJECTIONS.items()
    }
    study.tables.append(absent_table(absent, Rate.of(~sample.usable, len(dataset.people))))
    study.tables.append(variants_table(cuttings, splits))
    study.tables.append(fusion_table(crease or crease_pairs(dataset), [run[-1] for run in absent["RD-LDA"]]))
    usable = rows_of(pixels.vectors, pixels.usable), pixels.classes[pixels.usable]
    for method, name in PICTURES.items():
        study.bases[name] = space_of(*usable, PROJECTIONS[method], PCA_COMPONENTS).bases
    return study


def _components(sample: Sample, split: np.random.SeedSequence) -> Table:
    most = int((sample.half_of_each(np.random.default_rng(split)) & sample.usable).sum()) - 1
    counts = [*(count for count in COMPONENTS if count < most), most]

    def run(count: int) -> Identifications:
        return identification(sample, lambda samples, _: pca(samples, count), np.random.default_rng(split))[0]

    runs = in_parallel(run, counts, "Table II")
    return Table(
        "Table II: correct identifications by the number of PCA coefficients",
        f"One random split: half of everybody's scans train and enrol, and the other {runs[0].attempts:,} test. "
        "A refused scan counts as wrong. Fingers are numbered from left to right as they lie in the scan.",
        [str(count) for count in counts],
        {row: [run.percents[place] for run in runs] for place, row in enumerate(ROWS)},
    )


def _identification(sample: Sample, splits: Splits, curves: dict[str, list[float]]) -> Table:
    rows: dict[str, list[Cell]] = {row: [] for row in (*ROWS, "Fusion, all splits", "Fusion, short vectors lengthened")}
    people = len(set(sample.classes))
    for name, projection in PROJECTIONS.items():
        both = repeated(partial(identification, sample, projection), splits, f"Table III, {name}")
        runs, doors = zip(*both, strict=True)
        ranks, attempts = np.concatenate([run.ranks for run in runs]), sum(run.attempts for run in runs)
        cells: list[Cell] = [Spread.of(percents) for percents in zip(*(run.percents for run in runs), strict=True)]
        cells += [Rate(int((ranks == 1).sum()), attempts, people), Spread.of(run.percents[-1] for run in doors)]
        for row, cell in zip(rows.values(), cells, strict=True):
            row.append(cell)
        curves[name] = cumulative_match(ranks, attempts, min(MOST_RANKS, people))
    caption = f"As Table II: the mean and deviation of {len(splits)} splits. The last row adds a door's own step."
    return Table("Table III: correct identifications by method", caption, list(PROJECTIONS), rows)


def _verification(sample: Sample, splits: Splits, curves: dict[str, ErrorCurve]) -> Table:
    rows: dict[str, list[Cell]] = {}
    for name, projection in PROJECTIONS.items():
        runs = repeated(partial(verification, sample, projection), splits, f"Verification, {name}")
        genuine, impostor = (np.concatenate(scores) for scores in zip(*runs, strict=True))
        rows[name] = [spread(equal_error(*run) for run in runs), f"{genuine.size:,}", f"{impostor.size:,}"]
        curves[name] = ErrorCurve.of(genuine, impostor)
    return Table(
        "Verification in the paper's protocol",
        "Three people in four train and enrol with half their scans; the others are impostors. A refused scan counts "
        "as a rejection. The attempts, and their curves, pool all splits.",
        ["Equal error rate", "Client attempts", "Impostor attempts"],
        rows,
    )
