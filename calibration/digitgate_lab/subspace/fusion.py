"""Whether adding a trained method's score to that of `crease` would help. docs/papers.md says why no door does it."""

from collections.abc import Sequence

import numpy as np

from digitgate.biometrics.arrays import Array
from digitgate.biometrics.model import Model
from digitgate_lab.dataset import Dataset
from digitgate_lab.rates import equal_error
from digitgate_lab.tables import Cell, Spread, Table
from digitgate_lab.trials import Trials, acquire, all_pairs

SHARES = (0, 0.1, 0.25, 0.5, 1)


def crease_pairs(dataset: Dataset) -> Trials:
    model = Model.load("crease")
    return all_pairs(model, acquire(dataset, model.encode), dataset.scans)


def fusion_table(crease: Trials, runs: Sequence[Trials]) -> Table:
    """`runs` are RD-LDA's scores for all pairs of people absent from its training."""
    places = {scan: place for place, scan in enumerate(crease.probes)}
    runs = [run for run in runs if run.genuine.size]
    rows: dict[str, list[Cell]] = {}
    for share in SHARES if runs else ():
        errors, gaps = [], []
        for run in runs:
            own = [places[scan] for scan in run.probes]
            both = _standard(crease.scores[np.ix_(own, own)], run), _standard(run.scores, run)
            fused = _standard((1 - share) * both[0] + share * both[1], run)
            errors.append(equal_error(fused[run.holders], fused[run.strangers]) or 0.0)
            gaps.append(fused[run.holders].min() - fused[run.strangers].max())
        rows[f"RD-LDA weighs {share:.0%}"] = [Spread.of(errors), f"{np.mean(gaps):.2f}"]
    return Table(
        "crease fused with RD-LDA, for people absent from training",
        "Each score is first scaled by the strangers' deviation. The gap is from the highest stranger up to the lowest "
        "holder, in those deviations: more is better.",
        ["Equal error rate", "Gap"],
        rows,
    )


def _standard(scores: Array, run: Trials) -> Array:
    scaled: Array = scores / scores[run.strangers].std()
    return scaled
