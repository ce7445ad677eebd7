"""Repeating a protocol over random splits."""

from collections.abc import Callable, Iterable
from typing import TypeVar

import numpy as np

from digitgate_lab.progress import in_parallel
from digitgate_lab.tables import Cell, Spread

Result = TypeVar("Result")
Splits = list[np.random.SeedSequence]


def repeated(protocol: Callable[[np.random.Generator], Result], splits: Splits, description: str) -> list[Result]:
    """Every method meets the same splits."""
    return in_parallel(protocol, [np.random.default_rng(split) for split in splits], description)


def spread(percents: Iterable[float | None]) -> Cell:
    measured = [percent for percent in percents if percent is not None]
    return Spread.of(measured) if measured else None
