"""What a knuckle door spends on one frame."""

import timeit
from collections.abc import Iterator

import cv2
import numpy as np

from digitgate import Model
from digitgate_lab.bench.figure import Figure
from digitgate_sim.knuckles import draw_knuckle

RUNS = 30


def measure() -> Iterator[Figure]:
    model = Model.load("knuckle")
    template = model.enrol([model.encode(draw_knuckle(0, placement)) for placement in range(6)])
    crop = cv2.resize(draw_knuckle(0, 6), (640, 320)).astype(np.uint8)
    decide = timeit.repeat(lambda: model.verify(template, model.encode(crop)), number=1, repeat=RUNS)
    yield Figure("knuckle: a 640 x 320 crop to a decision", 1000 * float(np.median(decide)), "ms", at_most=20)
    probe = model.encode(crop)
    compare = timeit.repeat(lambda: model.verify(template, probe), number=1, repeat=RUNS)
    yield Figure("knuckle: each further template of six frames", 1000 * float(np.median(compare)), "ms")
