"""`digitgate evaluate`."""

from pathlib import Path

import click

WORST_PAIRS_AT_MOST = 100


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--model", "source", metavar="M", default="crease", show_default=True, help="A built-in model or a file.")
@click.option("--report", type=click.Path(file_okay=False, path_type=Path), help="Folder for report.html and .json.")
@click.option(
    "--papers/--no-papers", default=None, help="Repeat the papers' experiments too.  [default: with --report]"
)
@click.option("--repeats", type=click.IntRange(1, 100), default=10, show_default=True, help="Random splits for those.")
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True, help="The same seed, the same result.")
@click.option(
    "--worst",
    type=click.IntRange(0, WORST_PAIRS_AT_MOST),
    default=0,
    help="Show this many of the worst pairs in the report. It then holds people's scans.",
)
@click.option("--json", "as_json", is_flag=True, help="Report as JSON.")
def evaluate(
    folder: Path,
    source: str,
    report: Path | None,
    papers: bool | None,
    repeats: int,
    seed: int,
    worst: int,
    as_json: bool,
) -> None:
    """Measure a model's error rates on DIR: one folder of scans per person, and optionally a labels.csv with the
    columns file, subject and visit.
    """
    if worst and not report:
        raise click.UsageError("--worst draws pictures in the report: add --report DIR")

    import msgspec

    from digitgate.biometrics.model import Model
    from digitgate.errors import DigitgateError
    from digitgate_lab import evaluation, terminal
    from digitgate_lab.folder import read_folder
    from digitgate_lab.papers import study_for

    model = Model.load(source)
    if report:  # a missing library or a wrong path should end the run before the long work, not after it
        from digitgate_lab.report.page import write_report

        try:
            report.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise DigitgateError(f"cannot make the folder {report}: {error.strerror}") from error
    dataset = read_folder(folder)
    terminal.print_notes(dataset.notes)
    results, pairs = evaluation.evaluate(model, dataset)
    terminal.print_notes(results.notes[len(dataset.notes) :])
    study = study_for(model.method, dataset, pairs, seed, repeats) if papers or (report and papers is None) else None
    terminal.print_notes(study.notes if study else ())

    document = msgspec.json.encode(msgspec.to_builtins(results) | {"papers": study and study.figures()})
    if as_json:
        click.echo(document)
    else:
        terminal.print_tables([*results.tables, *(study.tables if study else ())])
    if report:
        write_report(report, document, results, study, pairs, worst)
        click.echo(f"Wrote {report / 'report.html'} and report.json.", err=True)
