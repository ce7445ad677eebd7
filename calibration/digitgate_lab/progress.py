"""Progress bars, on standard error and only where somebody watches it."""

import os
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from rich.console import Console
from rich.progress import track
from threadpoolctl import threadpool_limits

MOST_THREADS = 4  # each holds a whole scan
Item = TypeVar("Item")
Result = TypeVar("Result")


def tracked(items: Iterable[Item], description: str, total: int | None = None) -> Iterable[Item]:
    console = Console(stderr=True)
    if not console.is_terminal:
        return items
    return track(items, description, total=total, console=console, transient=True)


def in_parallel(work: Callable[[Item], Result], items: Sequence[Item], description: str) -> list[Result]:
    """Results in the order of `items`. Threads suffice, since OpenCV, Pillow and NumPy let go of the GIL.

    Meanwhile BLAS keeps to one thread for each of ours, or they would all queue for its own pool.
    """
    pool = ThreadPoolExecutor(min(os.cpu_count() or 1, MOST_THREADS))
    try:
        with threadpool_limits(1):
            return list(tracked(pool.map(work, items), description, len(items)))
    finally:
        pool.shutdown(cancel_futures=True)
