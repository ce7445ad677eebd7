"""The research images that the benchmarks measure accuracy on. They may not be redistributed, so they may be absent."""

import os
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from digitgate import Model, Retry
from digitgate.biometrics.arrays import Grey
from digitgate.biometrics.model import Probe
from digitgate_lab.dataset import Scan
from digitgate_lab.listing import list_scans
from digitgate_lab.progress import in_parallel

VARIABLE = "DIGITGATE_REFERENCE"
LABELLED = "coep", "rest"


@dataclass(frozen=True)
class Taken:
    """A scan, encoded and enrolled alone."""

    hand: str
    probe: Probe
    template: bytes


def research_scans(name: str) -> list[Scan]:
    """Empty, with a word on standard error, where the images are absent."""
    if not os.environ.get(VARIABLE):
        print(f"Skipping the {name} images: {VARIABLE} does not name their folder.", file=sys.stderr)
        return []
    folder = Path(os.environ[VARIABLE], "data", name)
    if name in LABELLED:
        return list_scans(folder, [])
    return [Scan(path.name, path.name, "", path) for path in sorted(folder.glob("*.*g"))]


def taken(model: Model, scans: list[Scan], changed: Callable[[Grey], Grey] = np.asarray) -> list[Taken]:
    """Without those that draw a retry."""
    results = in_parallel(lambda scan: take(model, scan.subject, changed(scan.image())), scans, "Encoding")
    return [result for result in results if result]


def take(model: Model, hand: str, image: Grey) -> Taken | None:
    try:
        probe = model.encode(image)
    except Retry:
        return None
    return Taken(hand, probe, model.enrol([probe]))


def own_pairs(scans: list[Taken]) -> list[tuple[Taken, Taken]]:
    """Both ways round."""
    return [(first, second) for first in scans for second in scans if first.hand == second.hand and first is not second]
