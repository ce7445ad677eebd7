"""Training RD-LDA at the four-finger paper's size, from images in memory to a model file's bytes."""

import multiprocessing
import resource
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor

import cv2
import numpy as np

from digitgate.biometrics.arrays import Grey
from digitgate.biometrics.subspace.method import Geometry
from digitgate_lab.bench.figure import Figure
from digitgate_lab.progress import in_parallel
from digitgate_lab.subspace.samples import PAPER_PEOPLE, PAPER_SCANS_EACH
from digitgate_lab.subspace.training import Recipe, train_on_vectors
from digitgate_sim.hands import draw_hand

DPI = 100


def measure() -> Iterator[Figure]:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:  # so that its peak is this job's
        seconds, peak = fresh.submit(_train).result()
    size = f"{PAPER_PEOPLE} people, {PAPER_SCANS_EACH} scans each"
    yield Figure(f"RD-LDA from images in memory to a model: {size}", seconds, "s", at_most=30)
    yield Figure("Peak memory of that process", peak / 1e9, "GB", at_most=2)


def _train() -> tuple[float, int]:
    """Drawing stands in for reading the images, and is not timed."""
    seconds, cut, random = 0.0, [], np.random.default_rng(0)
    for person in range(PAPER_PEOPLE):
        drawn = draw_hand(person, 0, DPI)
        images = [_laid_again(drawn, random) for _ in range(PAPER_SCANS_EACH)]
        start = time.perf_counter()
        cut += [(person, *vectors) for vectors in in_parallel(Geometry().vectors, images, "Cutting regions")]
        seconds += time.perf_counter() - start
    start = time.perf_counter()
    classes, *vectors = (np.array(column) for column in zip(*cut, strict=True))
    train_on_vectors(vectors, classes, "rd-lda", Recipe()).to_bytes()
    return seconds + time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024


def _laid_again(image: Grey, random: np.random.Generator) -> Grey:
    """Far quicker than drawing each placement, and the training's cost does not depend on what the scans show."""
    rows, columns = image.shape
    turn = cv2.getRotationMatrix2D((columns / 2, rows / 2), random.uniform(-2, 2), 1)
    turned = cv2.warpAffine(image, turn, (columns, rows), flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    return np.asarray(cv2.add(turned, random.integers(0, 3, image.shape, np.uint8)), np.uint8)
