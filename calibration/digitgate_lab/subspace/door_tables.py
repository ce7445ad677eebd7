"""What the paper does not measure: people absent from training, and the choices that its text leaves open."""

from collections.abc import Iterable
from functools import partial
from itertools import product
from typing import get_args

from digitgate.biometrics.subspace.light import Light
from digitgate.biometrics.subspace.method import Geometry
from digitgate_lab.rates import Rate, equal_error
from digitgate_lab.subspace.fitting import PROJECTIONS
from digitgate_lab.subspace.protocols import Sample, absent_people, identification
from digitgate_lab.subspace.samples import WIDTHS, Cuttings, compact
from digitgate_lab.subspace.splits import Splits, repeated, spread
from digitgate_lab.tables import Cell, Spread, Table
from digitgate_lab.trials import Trials


def absent_table(sample: Sample, splits: Splits) -> Table:
    columns = []
    for name, projection in PROJECTIONS.items():
        (plain,), (floats, card) = (
            zip(*repeated(partial(absent_people, sample, projection, as_door=as_door), splits, name), strict=True)
            for as_door in (False, True)
        )
        columns.append([measure(runs) for measure in (_all_pairs, _across_visits) for runs in (plain, floats, card)])
    steps = "as in the paper", "short vectors lengthened", "and in 8 bits, as at a door"
    rows = product(("All pairs", "Across visits"), steps)
    return Table(
        "Equal error rates for people absent from training",
        f"Half the people train, and the others' scans are compared one against one; {len(splits)} splits. "
        f"Refused scans have no score and come on top: {Rate.of(~sample.usable)}.",
        list(PROJECTIONS),
        {", ".join(row): [column[place] for column in columns] for place, row in enumerate(rows)},
    )


def variants_table(cuttings: Cuttings, splits: Splits) -> Table:
    rows: dict[str, list[Cell]] = {}
    for (width, fraction), light in product(WIDTHS.items(), get_args(Light)):
        sample, name = compact(cuttings.sample(Geometry(fraction, light))), f"{width}, {light}"
        closed = repeated(partial(identification, sample, PROJECTIONS["RD-LDA"]), splits, name)
        rows[name] = [
            Spread.of(sum(run.percents[4:8]) / 4 for run in closed),
            Spread.of(run.percents[-1] for run in closed),
        ]
        for method in "PCA", "RD-LDA":
            absent = repeated(partial(absent_people, sample, PROJECTIONS[method], as_door=True), splits, name)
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


def _all_pairs(runs: Iterable[Trials]) -> Cell:
    return spread(equal_error(run.genuine, run.impostor) for run in runs)


def _across_visits(runs: Iterable[Trials]) -> Cell:
    return spread(equal_error(run.genuine_on_other_visits, run.impostor) for run in runs)
