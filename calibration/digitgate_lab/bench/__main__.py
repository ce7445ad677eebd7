"""Run the benchmarks, and print their figures as a Markdown table."""

import pkgutil
import sys
from importlib import import_module

import click

from digitgate_lab import bench

NAMES = sorted({module.name for module in pkgutil.iter_modules(bench.__path__)} - {"__main__", "figure"})


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(NAMES))
def main(names: tuple[str, ...]) -> None:
    """Run the named benchmarks, or all of them. Exits 1 if a figure misses its goal."""
    missed = False
    click.echo("| Benchmark | Figure | Measured | Goal |\n|---|---|---|---|")
    for name in names or NAMES:
        for figure in import_module(f"{bench.__name__}.{name}").measure():
            missed |= figure.missed
            goal = figure.goal + " (missed)" * figure.missed
            click.echo(f"| `{name}` | {figure.name} | {figure.value:.4g} {figure.unit} | {goal} |")
    sys.exit(missed)


main()
