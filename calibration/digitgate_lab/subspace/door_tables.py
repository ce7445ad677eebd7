"""What the paper does not measure: people absent from training, and the choices that its text leaves open."""

from collections.abc import Iterable, Mapping
from functools import partial
from itertools import product
from typing import get_args

from digitgate.biometrics.subspace.light import Light
from digitgate.biometrics.subspace.method import Geometry
from digitgate_lab.rates import Rate, equal_error
from digitgate_lab.subspace.fitting import PROJECTIONS
from digitgate_lab.subspace.protocols import ABSENT_STEPS, absent_people, identification
from digitgate_lab.subspace.samples import WIDTHS, Cuttings, compact
from digitgate_lab.subspace.splits import Splits, repeated, spread
from digitgate_lab.tables import Cell, Spread, Table
from digitgate_lab.trials import Trials


def absent_table(runs: Mapping[str, list[list[Trials]]], refused: Rate) -> Table:
    """`runs` are the results of `absent_people`, by method and split."""
    return Table(
        "Equal error rates for people absent from training",
        "Half the people train, and the others' scans are compared one against one, in each split. "
        f"Refused scans have no score and come on top: {refused}.",
        list(runs),
        {
            f"{pairs}, {step}": [measure(run[place] for run in own) for own in runs.values()]
            for pairs, measure in (("All pairs", _all_pairs), ("Across visits", _across_visits))
            for place, step in enumerate(ABSENT_STEPS)
        },
    )


def variants_table(cuttings: Cuttings, splits: Splits) -> Table:
    rows: dict[str, list[Cell]] = {}
    for (width, fraction), light in product(WIDTHS.items(), get_args(Light)):
        sample, name = compact(cuttings.sample(Geometry(fraction, light))), f"{width}, {light}"
        closed = repeated(partial(identification, sample, PROJECTIONS["RD-LDA"]), splits, name)
        rows[name] = [
            Spread.of(sum(run.percents[4:8]) / 4 for run, _ in closed),
            Spread.of(run.percents[-1] for run, _ in closed),
        ]
        for method in "PCA", "RD-LDA":
            absent = repeated(partial(absent_people, sample, PROJECTIONS[method]), splits, name)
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
