"""PCA, MDF and RD-LDA (the paper's section 4). Samples are rows; each function returns an n x m matrix W.

No n x n scatter matrix is formed: with n = 4,096 pixels and fewer samples, the small side gives the same vectors.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import eigh

Matrix = NDArray[np.float64]
Classes = NDArray[np.intp]

ETA = 0.001  # the paper's strength of regularisation
NEGLIGIBLE = 1e-10  # of the largest eigenvalue: below it lies rounding error


def pca(samples: Matrix, components: int) -> Matrix:
    """Equation 6: the leading eigenvectors of the total scatter."""
    return _scatter_axes(samples - samples.mean(axis=0), components)[1]


def mdf(samples: Matrix, classes: Classes, through: int) -> Matrix:
    """Equations 9 to 11: Fisher's axes inside the first `through` principal components, each of unit length."""
    principal = pca(samples, through)
    between, within = _deviations(samples @ principal, classes)
    # S_B against S_B + S_W has the same eigenvectors as against S_W, and holds where repeated scans make S_W singular.
    _, axes = eigh(between.T @ between, between.T @ between + within.T @ within)
    images = principal @ axes[:, ::-1][:, : len(between) - 1]
    return _signed(images / np.linalg.norm(images, axis=0))


def rd_lda(samples: Matrix, classes: Classes, eta: float = ETA) -> Matrix:
    """Equation 12: whiten S_B in its range, then diagonalise S_W there, so that W'(eta S_B + S_W)W = I."""
    between, within = _deviations(samples, classes)
    spread, axes = _scatter_axes(between, len(between) - 1)
    whitened = axes / np.sqrt(spread)
    inside = within @ whitened
    remaining, turn = np.linalg.eigh(inside.T @ inside)
    return _signed(whitened @ turn / np.sqrt(eta + remaining))


def _deviations(samples: Matrix, classes: Classes) -> tuple[Matrix, Matrix]:
    """B and D such that S_B = B'B and S_W = D'D (equations 3 and 4)."""
    _, own, counts = np.unique(classes, return_inverse=True, return_counts=True)
    means = (own == np.arange(len(counts))[:, None]) @ samples / counts[:, None]
    return np.sqrt(counts)[:, None] * (means - samples.mean(axis=0)), samples - means[own]


def _scatter_axes(rows: Matrix, most: int) -> tuple[Matrix, Matrix]:
    """The largest eigenvalues of rows'rows that are not zero, and their unit eigenvectors."""
    wide = len(rows) < rows.shape[1]
    values, vectors = np.linalg.eigh(rows @ rows.T if wide else rows.T @ rows)
    kept = np.flatnonzero(values > NEGLIGIBLE * values[-1])[::-1][:most]
    values, vectors = values[kept], vectors[:, kept]
    return values, _signed(rows.T @ vectors / np.sqrt(values) if wide else vectors)


def _signed(axes: Matrix) -> Matrix:
    """An eigenvector's sign is the solver's whim. Here its largest element is positive."""
    signed: Matrix = axes * np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(axes.shape[1])])
    return signed
