"""What the Python interface spends on four fingers, on drawn hands."""

import timeit
from collections.abc import Callable, Iterator
from functools import partial
from statistics import median

from digitgate import Model
from digitgate_lab.bench.figure import Figure
from digitgate_sim.hands import draw_hand


def measure() -> Iterator[Figure]:
    model = Model.load()
    yield Figure("`Model.load`", _milliseconds(Model.load), "ms")
    for dpi in (150, 300, 600, 1500):
        scan = draw_hand(1, 0, dpi)
        yield Figure(
            f"`encode`, {dpi} dpi ({scan.size / 1e6:.0f} MP)", _milliseconds(partial(model.encode, scan)), "ms"
        )
    probes = [model.encode(draw_hand(1, placement)) for placement in range(30)]
    for count in (3, 30):
        yield Figure(f"`enrol`, {count} scans", _milliseconds(partial(model.enrol, probes[:count])), "ms")
    yield Figure("`verify`", _milliseconds(partial(model.verify, model.enrol(probes[:3]), probes[3])), "ms")


def _milliseconds(call: Callable[[], object]) -> float:
    return 1000 * median(timeit.repeat(call, number=1, repeat=15))
