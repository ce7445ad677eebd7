"""Results as plain text."""

from collections.abc import Iterable

import click
from rich import box
from rich.console import Console
from rich.table import Table as Grid

from digitgate.audit import printable
from digitgate_lab.tables import Table, cell_text

UNWRAPPED = 200  # columns, for a file or a pipe


def print_notes(notes: Iterable[str]) -> None:
    for note in notes:
        click.echo(f"Note: {printable(note)}", err=True)


def print_tables(tables: Iterable[Table]) -> None:
    console = Console(markup=False, emoji=False, highlight=False)
    if not console.is_terminal:
        console.width = UNWRAPPED
    for table in tables:
        grid = Grid("", *table.columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
        for column in grid.columns:
            column.overflow = "fold"
        for row, cells in table.rows.items():
            grid.add_row(row, *map(cell_text, cells))
        console.print(printable(table.title), style="bold")
        console.print(grid)
        console.print(table.caption + "\n")
