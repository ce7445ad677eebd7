"""Frames too poor to judge. Beside each limit is the range of ordinary frames, from the two tuning sets."""

import cv2
import numpy as np

from digitgate.biometrics.arrays import Array, Floats, Grey
from digitgate.biometrics.knuckle.creases import ANGLES
from digitgate.biometrics.retry import Reason, Retry

LEAST_SIDE = 32
LEAST_BRIGHTNESS = 12  # 148 to 220
MOST_BURNT_OUT = 0.45  # up to 0.11 of the frame
LEAST_CONTRAST = 0.005  # 0.012 to 0.036
FAINTEST_SKIN = 1.5  # the same in grey levels; it only chooses the reason for a noisy frame
MOST_NOISE = 2.6  # 0.41 to 0.70
LEAST_SHARPNESS = 0.56  # 0.81 to 1.21
MOST_OUTLINE = 10  # 2.4 to 5.6
CROSSWISE = (0.65, 4.0)  # 1.07 to 2.65
MOST_REPETITION = 0.26  # 0.08 to 0.21
MOST_BANDING = 3.0  # 0.2 to 2.1
LEAST_DIRECTION = 0.19  # 0.23 to 0.72

_ADVICE = {
    Reason.NO_HAND: "No knuckle was seen: lay the finger on the rest.",
    Reason.TOO_DARK: "The picture is too dark: have the lamp and the camera's exposure checked.",
    Reason.GLARE: "Glare hides the skin: shade the rest, or shorten the camera's exposure.",
    Reason.OFF_THE_GLASS: "The finger's outline is in the picture: centre the finger, or crop to the skin alone.",
    Reason.BLURRED: "The picture is blurred: keep the finger on the rest, and have the focus checked.",
    Reason.MOVED: "The picture is streaked: keep still, and have the lamp checked for flicker.",
    Reason.NO_DETAIL: "Noise or a pattern hides the creases: take off gloves, and have the lamp checked.",
}


class KnuckleRetry(Retry):
    """The same reasons as at a scanner, worded for a camera."""

    def __str__(self) -> str:
        return _ADVICE[self.reason]


def check_size(crop: Grey) -> None:
    if min(crop.shape) < LEAST_SIDE:
        raise KnuckleRetry(Reason.NO_HAND)


def check_exposure(frame: Grey) -> None:
    if frame.mean() < LEAST_BRIGHTNESS:
        raise KnuckleRetry(Reason.TOO_DARK)
    if np.mean(frame >= 253) > MOST_BURNT_OUT:
        raise KnuckleRetry(Reason.GLARE)


def check_skin(level: Array, detail: Array, even: Array) -> None:
    fine, middle, coarse = (cv2.GaussianBlur(even, (0, 0), sigma) for sigma in (1, 2, 4))
    contrast = _rms(cv2.GaussianBlur(detail, (0, 0), 1) - cv2.GaussianBlur(detail, (0, 0), 4))
    slope = np.hypot(*np.gradient(cv2.GaussianBlur(level, (0, 0), 2)))
    usual, steep = np.percentile(slope[::2, ::2], (50, 98))
    if _rms(fine - middle) < LEAST_SHARPNESS * _rms(middle - coarse) and contrast > LEAST_CONTRAST / 4:
        raise KnuckleRetry(Reason.BLURRED)
    if contrast < LEAST_CONTRAST:
        raise KnuckleRetry(Reason.NO_HAND)
    if steep > MOST_OUTLINE * usual:
        raise KnuckleRetry(Reason.OFF_THE_GLASS)
    if _rms(even - fine) > MOST_NOISE * _rms(fine - coarse):
        only_noise = contrast * np.exp(level.mean()) < FAINTEST_SKIN
        raise KnuckleRetry(Reason.NO_HAND if only_noise else Reason.NO_DETAIL)
    if _banding(even) > MOST_BANDING:
        raise KnuckleRetry(Reason.NO_DETAIL)


def check_creases(lines: Floats, creases: Floats) -> None:
    """Takes the filters' responses before and after `soft_signs`."""
    strength = np.sqrt(np.mean(lines * lines, axis=(0, 1)))
    crosswise, lengthwise = strength[[2, 3, 4]].mean(), strength[[5, 0, 1]].mean()
    if not CROSSWISE[0] * lengthwise < crosswise < CROSSWISE[1] * lengthwise:
        raise KnuckleRetry(Reason.MOVED)
    if _repetition(creases) > MOST_REPETITION or _direction(lines) < LEAST_DIRECTION:
        raise KnuckleRetry(Reason.NO_DETAIL)


def _banding(even: Array) -> float:
    """How far one direction stands out from those beside it. Creases curve; bands are dead straight."""
    rows, columns = even.shape
    turns, frequencies = np.radians(np.arange(180))[:, None], np.linspace(0.05, 0.16, 24)
    where = np.dstack([(frequencies * np.cos(turns) + 0.5) * columns, (frequencies * np.sin(turns) + 0.5) * rows])
    power = np.fft.fftshift(np.abs(np.fft.fft2(even)) ** 2)
    rays = cv2.remap(power, where.astype(np.float32), None, cv2.INTER_LINEAR) @ frequencies
    rays /= rays.mean()
    beside = np.median(rays[(np.arange(180)[:, None] + np.arange(-12, 13)) % 180], axis=1)
    return float(((rays - beside) / np.sqrt(beside + 1e-6)).max())


def _direction(lines: Floats) -> float:
    """How much the lines of a neighbourhood agree on a direction. The grain of a bare rest has none."""
    energy = cv2.GaussianBlur(lines * lines, (0, 0), 4)
    return float(np.median(np.abs(energy @ np.exp(2j * np.radians(ANGLES))) / (energy.sum(axis=2) + 1e-9)))


def _repetition(creases: Floats) -> float:
    """The best correlation of a frame with itself, 12 or more samples away. What repeats is nobody's own."""
    rows, columns, _ = creases.shape
    padded = (rows * 3 // 2, columns * 3 // 2)
    power = (np.abs(np.fft.rfft2(creases, padded, axes=(0, 1))) ** 2).sum(axis=2)
    down, along = np.ogrid[0:17, -32:33]
    overlap = (1 - down / rows) * (1 - abs(along) / columns)
    correlation = np.fft.irfft2(power, padded)[down, along] / (creases.size * overlap)
    return float(correlation[np.hypot(down, along) >= 12].max())


def _rms(values: Array) -> float:
    return float(np.sqrt(np.mean(values * values)))
