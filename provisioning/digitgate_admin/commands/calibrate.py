"""`digitgate calibrate`."""

import os
from fractions import Fraction
from pathlib import Path
from typing import Literal

import click

METHODS = ("crease", "pca", "mdf", "rd-lda", "knuckle", "dct-lbp-svm")


def false_accept_rate(_context: click.Context, _option: click.Parameter, text: str) -> float:
    number = text.strip().removesuffix("%").replace(" in ", "/")
    try:
        rate = float(Fraction(number) if "/" in number else number) / (100 if "%" in text else 1)
    except (ValueError, ZeroDivisionError, OverflowError):
        raise click.BadParameter("write it as 0.0001, 0.01% or 1/10000") from None
    if not 1e-9 <= rate <= 0.1:
        raise click.BadParameter("it must lie between 1/1000000000 and 10%")
    return rate


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--method", required=True, type=click.Choice(METHODS, case_sensitive=False))
@click.option("-o", "--output", required=True, type=click.Path(dir_okay=False, path_type=Path), help="Model to write.")
@click.option("--far", default="1/10000", show_default=True, callback=false_accept_rate, help="False accept rate.")
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True, help="The same seed, the same file.")
@click.option("--light", type=click.Choice(["contrast", "histogram"]), help="pca, mdf, rd-lda.  [default: contrast]")
@click.option("--digitprint-width", type=click.Choice(["L/6", "L/2.3"]), help="pca, mdf, rd-lda.  [default: L/6]")
@click.option("--mdf-through", type=click.Choice(["N-c", "c"]), help="Principal components for mdf.  [default: N-c]")
@click.option("--fusion", metavar="RULE", help="dct-lbp-svm: vote, or RULE/NORMALISATION.  [default: sum/min-max]")
@click.option("--json", "as_json", is_flag=True, help="Report as JSON.")
def calibrate(
    folder: Path,
    method: str,
    output: Path,
    far: float,
    seed: int,
    light: Literal["contrast", "histogram"] | None,
    digitprint_width: str | None,
    mdf_through: str | None,
    fusion: str | None,
    as_json: bool,
) -> None:
    """Train a model on DIR and set its thresholds on people held out from training.

    DIR has one folder of scans per person, and optionally a labels.csv with the columns file, subject and visit.
    The methods crease and knuckle need no training: they get thresholds only.
    """
    if (light or digitprint_width) and method not in ("pca", "mdf", "rd-lda"):
        raise click.UsageError("--light and --digitprint-width are for the methods pca, mdf and rd-lda")
    if mdf_through and method != "mdf":
        raise click.UsageError("--mdf-through is for the method mdf")
    if fusion and method != "dct-lbp-svm":
        raise click.UsageError("--fusion is for the method dct-lbp-svm")

    import msgspec

    from digitgate.biometrics.knuckle.fusion import FUSIONS
    from digitgate.biometrics.subspace.method import Geometry
    from digitgate.errors import DigitgateError
    from digitgate_lab import calibration, terminal
    from digitgate_lab.folder import read_folder
    from digitgate_lab.subspace.samples import WIDTHS
    from digitgate_lab.subspace.training import Recipe

    if fusion and fusion not in FUSIONS:
        raise click.BadParameter(f"it must be one of {', '.join(FUSIONS)}", param_hint="--fusion")
    if not (output.parent.is_dir() and os.access(output.parent, os.W_OK)):
        raise DigitgateError(f"cannot write {output}: {output.parent} is no folder that you can write to")
    dataset = read_folder(folder)
    terminal.print_notes(dataset.notes)
    recipe = Recipe(Geometry(WIDTHS[digitprint_width or "L/6"], light or "contrast"), mdf_through or "N-c")
    model, summary = calibration.calibrate(dataset, method, far, seed, recipe, fusion)
    terminal.print_notes(summary.notes[len(dataset.notes) :])
    model.save(output)
    click.echo(msgspec.json.encode(summary) if as_json else "\n".join([f"Wrote {output}.", *summary.statements]))
