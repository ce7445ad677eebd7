"""Fitting the DCT and the LBP machines with scikit-learn, and taking their arrays out of it."""

from collections.abc import Sequence
from dataclasses import replace

import msgspec
import numpy as np
from sklearn.svm import SVC

from digitgate.biometrics.arrays import Array, Grey
from digitgate.biometrics.knuckle.pairwise import Contests, Kernel, Machine, Space
from digitgate.biometrics.knuckle.reading import Reading
from digitgate_lab.progress import in_parallel


def fit_machines(frames: Sequence[Grey], people: Array, reading: Reading) -> list[Machine]:
    """`people` numbers each frame's owner from 0, in rising order."""
    unshifted = msgspec.structs.replace(reading, aligned=False)
    still = [[row for (row,) in unshifted.describe(frame)] for frame in frames]
    spaces = [_space(np.array(vectors), reading.kernel) for vectors in zip(*still, strict=True)]

    def likeness(frame: Grey) -> list[Array]:
        return [space.likeness(shifts) for space, shifts in zip(spaces, reading.describe(frame), strict=True)]

    grams: Array = np.array(in_parallel(likeness, frames, "Training the SVMs")).transpose(1, 0, 2)
    return [Machine(space, _contests(gram, people)) for space, gram in zip(spaces, grams, strict=True)]


def _space(vectors: Array, kernel: Kernel) -> Space:
    spread = vectors.std(axis=0)
    space = Space(kernel, vectors.mean(axis=0), np.where(spread > 1e-6, spread, 1), vectors)
    return replace(space, support=space.scale(vectors))


def _contests(gram: Array, people: Array) -> Contests:
    # Shifting one scan onto another is not quite the reverse of shifting the other onto it.
    fitted = SVC(kernel="precomputed").fit((gram + gram.T) / 2, people)
    count = len(fitted.classes_)
    # Each scan has a row of dual coefficients for every person but its own.
    weights = np.zeros((len(people), count))
    others: Array = np.arange(count) != people[fitted.support_, None]
    rows, columns = np.nonzero(others)
    weights[fitted.support_[rows], columns] = np.abs(fitted.dual_coef_.T).ravel()
    biases = np.zeros((count, count))
    # scikit-learn turns LIBSVM's sign round when there are just two classes.
    biases[np.triu_indices(count, 1)] = fitted.intercept_ * (-1 if count == 2 else 1)
    return Contests(np.searchsorted(people, np.arange(count)), weights, biases - biases.T)
