"""From strips to the responses of three line filters, freed of lighting and contrast."""

import cv2
import numpy as np

from digitgate.biometrics.arrays import Array, Floats
from digitgate.biometrics.encoder import Encoder

ANGLES = (0, 60, -60)  # of a line, in degrees from straight across the finger
WAVELENGTH = 8  # samples, as are the rest
SIGMA_ACROSS_LINE, SIGMA_ALONG_LINE = 2.0, 3.2
REACH = 6


def line_filters() -> Array:
    """Even Gabor filters with no response to flat grey."""
    y, x = np.mgrid[-REACH : REACH + 1, -REACH : REACH + 1]
    turn = np.radians(ANGLES)[:, None, None]
    across, along = y * np.cos(turn) + x * np.sin(turn), x * np.cos(turn) - y * np.sin(turn)
    window = np.exp(-((across / SIGMA_ACROSS_LINE) ** 2 + (along / SIGMA_ALONG_LINE) ** 2) / 2)
    wave = np.cos(2 * np.pi * across / WAVELENGTH)
    filters: Array = window * (wave - (window * wave).sum((1, 2), keepdims=True) / window.sum((1, 2), keepdims=True))
    return filters


def detail_of(grey: Floats) -> Floats:
    """Relative changes in brightness along each finger."""
    log = np.log(grey + 4)
    return log - blurred(log, 3, 0)


def responses(detail: Floats, encoder: Encoder) -> Floats:
    """By finger, row, every second column and filter, with a root mean square of 1."""
    energy = blurred(detail * detail, 4, 4)
    even = detail / np.sqrt(energy + 0.1 * np.median(energy[:, ::4, ::4]) + 1e-9)
    (lines,) = encoder(even)
    soft = np.tanh(2 * lines / (np.sqrt((lines * lines).mean((1, 2), keepdims=True)) + 1e-9))
    return soft / (np.sqrt((soft * soft).mean((1, 2, 3), keepdims=True)) + 1e-9)


def blurred(strips: Floats, along: float, across: float) -> Floats:
    size = 2 * round(2.5 * across) + 1, 2 * round(2.5 * along) + 1
    return np.stack([cv2.GaussianBlur(strip, size, sigmaX=across, sigmaY=along) for strip in strips])
