"""How one model does on one folder of scans."""

from dataclasses import dataclass

from digitgate.biometrics.model import Model
from digitgate_lab.curves import MOST_RANKS, ErrorCurve, Histogram, cumulative_match
from digitgate_lab.dataset import Dataset
from digitgate_lab.outcomes import Outcomes
from digitgate_lab.rates import Rate, equal_error
from digitgate_lab.tables import Table
from digitgate_lab.trials import Trials, acquire, all_pairs, compare, look_alikes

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


def evaluate(model: Model, dataset: Dataset) -> tuple[Evaluation, Trials]:
    """The figures, and the pairs of single scans behind them."""
    encoded = acquire(dataset, model.encode)
    notes = [*dataset.notes, *encoded.notes]
    people = encoded.by_person(dataset.scans)
    if len(people) < 2 or max(map(len, people)) < 2:
        raise encoded.shortage("an evaluation needs two with a usable scan, and one of them with a second")
    first_visit, later = dataset.by_visit()
    if not later:
        notes.append("nobody has a second visit in labels.csv, and scans of one visit flatter any model")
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
        notes.append(
            f"the model was trained on {len(trained)} of these people, whose figures flatter it. "
            "If its threshold was set on the others, only new people can test that"
        )
        groups["Absent from training"] = everyone.among(dataset.people.keys() - trained)
    columns = [group.rows() for group in groups.values()]
    rows = {row: [column.get(row) for column in columns] for row in columns[0]}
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
        false_rejects=everyone.false_rejects,
        notes=notes + look_alikes(pairs),
        tables=[Table(f"{model.name}, at its threshold of {model.threshold:.4g}", CAPTION, list(groups), rows)],
        error_curves=curves,
        match_curves={"The first scan enrols": matches},
        histogram=Histogram.of(pairs.genuine, pairs.impostor),
    )
    return evaluation, pairs
