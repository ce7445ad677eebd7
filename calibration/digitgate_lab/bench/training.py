"""Training RD-LDA at the four-finger paper's size, from images in memory to a model file's bytes."""

import multiprocessing
import resource
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor

import numpy as np

from digitgate.biometrics.subspace.method import Geometry
from digitgate_lab.bench.figure import Figure
from digitgate_lab.progress import in_parallel
from digitgate_lab.subspace.samples import PAPER_PEOPLE, PAPER_SCANS_EACH
from digitgate_lab.subspace.training import Recipe, train_on_vectors
from digitgate_sim.hands import draw_hand

HANDS_DRAWN = 8  # drawing takes longer than training, whose time does not depend on what the pixels show


def measure() -> Iterator[Figure]:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:  # so that its peak is this job's
        seconds, peak = fresh.submit(_train).result()
    size = f"{PAPER_PEOPLE} people, {PAPER_SCANS_EACH} scans each"
    yield Figure(f"RD-LDA from images in memory to a model: {size}", seconds, "s", at_most=30)
    yield Figure("Peak memory of that process", peak / 1e9, "GB", at_most=2)


def _train() -> tuple[float, int]:
    random = np.random.default_rng(0)
    images = [draw_hand(person) for person in range(HANDS_DRAWN)]
    classes = np.repeat(np.arange(PAPER_PEOPLE), PAPER_SCANS_EACH)
    start = time.perf_counter()
    cut = in_parallel(Geometry().vectors, [images[person % HANDS_DRAWN] for person in classes], "Cutting regions")
    vectors = [np.array(region) for region in zip(*cut, strict=True)]
    for region in vectors:  # gives every person and scan a direction of their own, as real ones have
        region += 0.1 * random.standard_normal((PAPER_PEOPLE, region.shape[1]), np.float32)[classes]
        region += 0.05 * random.standard_normal(region.shape, np.float32)
    train_on_vectors(vectors, classes, "rd-lda", Recipe()).to_bytes()
    return time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
