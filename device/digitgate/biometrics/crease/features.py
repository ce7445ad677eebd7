"""From strips to the responses of three line filters, freed of lighting and contrast."""

import cv2
import numpy as np

from digitgate.biometrics.arrays import Array, Floats
from digitgate.biometrics.encoder import Encoder
from digitgate.biometrics.texture import gabor_filters, soft_signs

ANGLES = (0, 65, -65)  # of a line, in degrees from straight across the finger
WAVELENGTH = 8  # samples, as are the rest
SIGMA_ACROSS_LINE, SIGMA_ALONG_LINE, REACH = 2.3, 2.5, 6
SIGMA_LIGHT = 2.5  # along the finger only, so that the shading of its round sides drops out
SIGMA_CONTRAST = 3


def line_filters() -> Array:
    return gabor_filters(ANGLES, WAVELENGTH, SIGMA_ACROSS_LINE, SIGMA_ALONG_LINE, REACH).real


def detail_of(grey: Floats) -> Floats:
    """Relative changes in brightness along each finger."""
    log = np.log(grey + 4)
    return log - blurred(log, SIGMA_LIGHT, 0)


def evened(detail: Floats) -> Floats:
    """Faint wrinkles raised, and deep creases, rings and dust lowered, to the same contrast."""
    energy = blurred(detail * detail, SIGMA_CONTRAST, SIGMA_CONTRAST)
    typical = np.sort(energy[:, ::4, ::4], None)[energy.size // 32]
    even: Floats = detail / np.sqrt(energy + (0.1 * typical + 1e-7))
    return even


def responses(detail: Floats, encoder: Encoder) -> Floats:
    """By finger, row, every second column and filter."""
    return soft_signs(encoder(evened(detail))[0])


def blurred(strips: Floats, along: float, across: float) -> Floats:
    size = 2 * round(2.5 * across) + 1, 2 * round(2.5 * along) + 1
    return np.array([cv2.GaussianBlur(strip, size, sigmaX=across, sigmaY=along) for strip in strips])
