"""Putting the page together."""

import base64
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

import jinja2

from digitgate.biometrics.arrays import Array
from digitgate.files import write_whole
from digitgate_lab.evaluation import Evaluation
from digitgate_lab.report import pictures, plots
from digitgate_lab.studies import Study
from digitgate_lab.tables import cell_text
from digitgate_lab.trials import Trials


@dataclass(frozen=True)
class Picture:
    caption: str
    images: Sequence[bytes]  # PNG


def write_report(
    folder: Path, as_json: bytes, evaluation: Evaluation, study: Study | None, pairs: Trials, worst: int
) -> None:
    """Only their owner may read the files: the page shows pictures made from people's hands."""
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    environment.filters |= {"cell": cell_text, "base64": lambda content: base64.b64encode(content).decode()}
    template = environment.from_string(files(__package__).joinpath("page.html").read_text("utf-8"))
    page = template.render(
        evaluation=evaluation,
        plots=[*_curves(evaluation, evaluation.threshold), _histogram(evaluation)],
        study=study,
        study_plots=_curves(study, None) if study and study.error_curves else [],
        bases=_bases(study.bases) if study else [],
        strangers=_pairs(pairs, worst, of_strangers=True),
        holders=_pairs(pairs, worst, of_strangers=False),
    )
    write_whole(folder / "report.html", page.encode(errors="backslashreplace"))
    write_whole(folder / "report.json", as_json)


def _curves(results: Evaluation | Study, threshold: float | None) -> list[Picture]:
    errors = plots.errors_against_threshold(results.error_curves, threshold)
    return [
        Picture("False accepts (FAR) and false rejects (FRR) against the threshold", [errors]),
        Picture("Detection error trade-off (DET)", [plots.detection_errors(results.error_curves)]),
        Picture("Cumulative match characteristic (CMC)", [plots.cumulative_matches(results.match_curves)]),
    ]


def _histogram(evaluation: Evaluation) -> Picture:
    return Picture("Score histograms, all pairs", [plots.score_histogram(evaluation.histogram, evaluation.threshold)])


def _bases(bases: Mapping[str, Sequence[Array]]) -> list[Picture]:
    return [
        Picture(f"{name}, numbers {', '.join(map(str, pictures.ordinals(own)))}", [pictures.basis_images(own)])
        for name, own in bases.items()
    ]


def _pairs(pairs: Trials, count: int, *, of_strangers: bool) -> list[Picture]:
    return [
        Picture(f"{one.file} and {other.file}: {score:.4g}", [pictures.thumbnail(one), pictures.thumbnail(other)])
        for one, other, score in pairs.worst(count, of_strangers=of_strangers)
    ]
