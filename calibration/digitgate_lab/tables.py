"""Results as tables, which the terminal, the page and the JSON each show in their own way."""

import statistics
from collections.abc import Iterable
from dataclasses import dataclass

from digitgate_lab.rates import Rate


@dataclass(frozen=True)
class Spread:
    """A percentage over repeated random splits."""

    mean: float
    deviation: float
    repeats: int

    @classmethod
    def of(cls, percents: Iterable[float]) -> "Spread":
        values = [float(percent) for percent in percents]
        return cls(statistics.fmean(values), statistics.stdev(values) if len(values) > 1 else 0.0, len(values))

    def __str__(self) -> str:
        return f"{self.mean:.2f}%" + (f" ± {self.deviation:.2f}" if self.repeats > 1 else "")


Cell = Rate | Spread | float | str | None  # a float is a percentage


@dataclass(frozen=True)
class Table:
    title: str
    caption: str
    columns: list[str]
    rows: dict[str, list[Cell]]


def cell_text(cell: Cell) -> str:
    if cell is None:
        return "no data"
    return f"{cell:.2f}%" if isinstance(cell, float) else str(cell)
