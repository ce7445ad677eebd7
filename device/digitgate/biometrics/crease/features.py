"""From strips to the responses of three line filters, freed of lighting and contrast."""

import cv2
import numpy as np

from digitgate.biometrics.arrays import Array, Floats
from digitgate.biometrics.crease.strips import COLUMNS, FINGERS, ROWS
from digitgate.biometrics.encoder import Encoder
from digitgate.biometrics.texture import gabor_filters

ANGLES = (0, 65, -65)  # of a line, in degrees from straight across the finger
WAVELENGTH = 8  # samples, as are the rest
SIGMA_ACROSS_LINE, SIGMA_ALONG_LINE, REACH = 2.3, 2.5, 6
SIGMA_LIGHT = 2.7  # along the finger only, so that the shading of its round sides drops out
SIGMA_CONTRAST = 5
FAINT = 0.5  # of the typical contrast: what is fainter is not raised
GAIN = 1.5
USUAL_RMS = 0.55  # of whole skin. Skin lost to glare or a plaster adds nothing, and the rest counts no more for it
# The sides of a finger turn away as it rolls; its tip is pressed flat, and its root folds and wears rings.
_TRUST = (
    np.outer(
        np.interp(np.arange(ROWS), ROWS * np.array([0.1, 0.3, 0.7, 0.9]), [0.8, 1, 1, 0.55]) / USUAL_RMS,
        1 - 0.6 * np.linspace(-1, 1, COLUMNS // 2) ** 4,
    )
    .astype(np.float32)[..., None]
    .repeat(len(ANGLES), 2)
)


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
    even: Floats = detail / np.sqrt(energy + (FAINT * typical + 1e-7))
    return even


def responses(detail: Floats, encoder: Encoder) -> Floats:
    """By finger, row, every second column and filter; limited, so that no crease dominates."""
    lines = encoder(evened(detail))[0].reshape(FINGERS, *_TRUST.shape)
    by_row = lines.reshape(FINGERS, ROWS, -1)  # long runs are several times faster than runs of three filters
    power = np.einsum("frc,frc->fc", by_row, by_row).reshape(FINGERS, -1, len(ANGLES)).mean(1) / ROWS
    by_row *= np.tile(GAIN / (np.sqrt(power) + 1e-9), COLUMNS // 2)[:, None]
    soft: Floats = np.tanh(lines) * _TRUST
    return soft


def blurred(strips: Floats, along: float, across: float) -> Floats:
    size = 2 * round(2.5 * across) + 1, 2 * round(2.5 * along) + 1
    return np.array([cv2.GaussianBlur(strip, size, sigmaX=across, sigmaY=along) for strip in strips])
