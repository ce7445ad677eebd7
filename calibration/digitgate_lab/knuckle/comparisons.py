"""The other rows of the knuckle paper's Table I. The paper gives no settings for them, so these are customary ones."""

import warnings
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np
from scipy import fft
from sklearn.decomposition import PCA, FastICA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.exceptions import ConvergenceWarning
from sklearn.preprocessing import normalize

from digitgate.biometrics.arrays import Array, Floats, Grey
from digitgate.biometrics.knuckle.descriptors import LBP_BINS, uniform_patterns
from digitgate.biometrics.texture import gabor_filters
from digitgate_lab.progress import tracked

HALF = (55, 110)
COMPONENTS = 150
WAVELENGTHS = 4 * np.sqrt(2) ** np.arange(5)
ORIENTATIONS = np.arange(8) * 22.5
REACH = 17
PADDED = (96, 144)
CELLS = (3, 6)


@dataclass(frozen=True)
class Descriptions:
    """A row for each frame."""

    pixels: Floats
    gabor: Floats
    lbp: Floats
    lgbp: Floats


def describe(frames: list[Grey]) -> Descriptions:
    rows = []
    for frame in tracked(frames, "Filtering knuckles"):
        half = cv2.resize(frame, HALF[::-1], interpolation=cv2.INTER_AREA).astype(np.float32)
        magnitudes = gabor_magnitudes(half)
        coarse = normalize(magnitudes[:, 2::4, 2::4].reshape(len(magnitudes), -1))
        rows.append((half.ravel(), coarse.ravel(), cell_histograms(frame[None]), cell_histograms(magnitudes)))
    return Descriptions(*(np.array(column, np.float32) for column in zip(*rows, strict=True)))


def gabor_magnitudes(half: Array) -> Array:
    """Five scales by eight orientations."""
    margins = [(REACH, padded - side - REACH) for padded, side in zip(PADDED, HALF, strict=True)]
    responses = fft.ifft2(_gabor_spectra() * fft.fft2(np.pad(half, margins, mode="reflect")))
    magnitudes: Array = np.abs(responses[:, 2 * REACH : 2 * REACH + HALF[0], 2 * REACH : 2 * REACH + HALF[1]])
    return magnitudes


@cache
def _gabor_spectra() -> Array:
    bank = [gabor_filters(ORIENTATIONS.tolist(), length, length / 2, length / 2, REACH) for length in WAVELENGTHS]
    spectra: Array = fft.fft2(np.concatenate(bank), PADDED).astype(np.complex64)
    return spectra


def cell_histograms(images: Array) -> Floats:
    """Square roots of the counts, so that a cosine compares them as distributions."""
    patterns = uniform_patterns(images)
    count, rows, columns = patterns.shape
    image, row, column = np.ogrid[:count, :rows, :columns]
    cells = (image * CELLS[0] + row * CELLS[0] // rows) * CELLS[1] + column * CELLS[1] // columns
    counts = np.bincount((cells * LBP_BINS + patterns).ravel(), minlength=count * CELLS[0] * CELLS[1] * LBP_BINS)
    return np.sqrt(counts, dtype=np.float32)


def identify(described: Descriptions, training: Array, testing: Array, people: Array, seed: int) -> dict[str, Array]:
    """For each method, whom the nearest training frame, by cosine, names for each testing frame."""
    known = people[training]

    def nearest(vectors: Array) -> Array:
        named: Array = known[(vectors[testing] @ normalize(vectors[training]).T).argmax(axis=1)]
        return named

    def principal(vectors: Array) -> Array:
        # More components than this would leave LDA's within-person scatter singular.
        count = min(COMPONENTS, len(training) - len(set(known)))
        reduced: Array = PCA(count, random_state=seed).fit(vectors[training]).transform(vectors)
        return reduced

    def discriminant(vectors: Array) -> Array:
        projected: Array = LinearDiscriminantAnalysis().fit(vectors[training], known).transform(vectors)
        return projected

    pixels, gabor = principal(described.pixels), principal(described.gabor)
    with warnings.catch_warnings():
        # After whitening, ICA only rotates, and so stopping early changes no cosine.
        warnings.simplefilter("ignore", ConvergenceWarning)
        independent = FastICA(random_state=seed, max_iter=50).fit(pixels[training].astype(float)).transform(pixels)
    return {
        "PCA": nearest(pixels),
        "LDA": nearest(discriminant(pixels)),
        "ICA": nearest(independent),
        "Gabor + LDA": nearest(discriminant(gabor)),
        "Gabor + PCA": nearest(gabor),
        "LBP by cells": nearest(described.lbp),
        "LGBP": nearest(described.lgbp),
    }
