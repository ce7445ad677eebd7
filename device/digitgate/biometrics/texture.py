"""Line filters, which every method that reads creases shares."""

from collections.abc import Sequence

import numpy as np

from digitgate.biometrics.arrays import Array


def gabor_filters(degrees: Sequence[float], wavelength: float, across: float, along: float, reach: int) -> Array:
    """Complex, with no response to flat grey: the real part finds lines, and the imaginary part edges.

    A line at 0 degrees lies along a row. `across` and `along` are the window's sigmas.
    """
    y, x = np.mgrid[-reach : reach + 1, -reach : reach + 1]
    turn = np.radians(degrees)[:, None, None]
    off_line, on_line = y * np.cos(turn) + x * np.sin(turn), x * np.cos(turn) - y * np.sin(turn)
    window = np.exp(-((off_line / across) ** 2 + (on_line / along) ** 2) / 2)
    wave = np.exp(2j * np.pi * off_line / wavelength)
    filters: Array = window * (wave - (window * wave).sum((1, 2), keepdims=True) / window.sum((1, 2), keepdims=True))
    return filters
