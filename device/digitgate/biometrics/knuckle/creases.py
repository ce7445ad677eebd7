"""From a frame to the strength of its creases in six directions. Lengths are in pixels of the standard frame."""

import cv2
import numpy as np

from digitgate.biometrics.arrays import Array, Floats, Grey
from digitgate.biometrics.graph import filter_bank
from digitgate.biometrics.knuckle.matching import SAMPLES
from digitgate.biometrics.texture import gabor_filters

STRIDE = 3
SKIN = (SAMPLES[0] * STRIDE, SAMPLES[1] * STRIDE)
ANGLES = (0, 30, 60, 90, 120, 150)
"""Of a crease, in degrees from along the finger."""
WAVELENGTH = 10.5
SIGMA_ACROSS_CREASE, SIGMA_ALONG_CREASE = 2.9, 8
REACH = 18
SHADING_SIGMA, CONTRAST_SIGMA = 6, 8


def encoder_graph() -> bytes:
    filters = gabor_filters(ANGLES, WAVELENGTH, SIGMA_ACROSS_CREASE, SIGMA_ALONG_CREASE, REACH).real
    return filter_bank((1, *SKIN), filters, (STRIDE, STRIDE))


def log_brightness(frame: Grey) -> Array:
    """Leaves out the border, which cropping and resizing often spoil."""
    return np.log(frame[1:-1, 2:-2].astype(np.float32) + 8)


def detail_of(level: Array) -> Array:
    """Without the shading, or the lines that a flickering lamp draws along a sensor's rows."""
    detail: Array = level - cv2.GaussianBlur(level, (0, 0), SHADING_SIGMA)
    detail -= np.median(detail, axis=1, keepdims=True)
    return detail


def even_contrast(detail: Array) -> Array:
    energy = cv2.GaussianBlur(detail * detail, (0, 0), CONTRAST_SIGMA)
    even: Array = detail / np.sqrt(energy + 0.5 * np.median(energy[::4, ::4]) + 1e-9)
    return even


def soft_signs(lines: Array) -> Floats:
    """Responses (images, rows, columns, filters), limited so that no crease dominates. Each image has unit power."""
    soft = np.tanh(2 * lines / (np.sqrt((lines * lines).mean((1, 2), keepdims=True)) + 1e-9))
    scaled: Floats = soft / (np.sqrt((soft * soft).mean((1, 2, 3), keepdims=True)) + 1e-9)
    return scaled
