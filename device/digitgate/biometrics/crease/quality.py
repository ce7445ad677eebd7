"""Refusing a scan that holds too little of its owner to be judged.

Cameras differ, and so does skin. So wherever one measure could mistake an ordinary scan, two must agree.
"""

import cv2
import numpy as np

from digitgate.biometrics.arrays import Array, Floats
from digitgate.biometrics.crease.features import evened
from digitgate.biometrics.crease.strips import COLUMNS, Strips
from digitgate.biometrics.hand import Hand
from digitgate.biometrics.pyramid import Level
from digitgate.biometrics.retry import Reason, Retry

FLAT = 6e-4  # relative change in brightness
MOST_FLAT = 0.36  # of the skin
WHITE = 230  # grey level
STUBBY, SHORT = 2.85, 3.55  # finger widths to a finger's length, which curling shortens
DIM_ENDS = 0.78  # over the brightness of the fingers' roots
SOFT_TIP, BLURRED_TIP = 0.047, 0.055  # finger lengths over which a fingertip fades into the glass
FEW_FINE_LINES = 0.7  # the power of fine lines over that of folds
ROUGH = 0.019  # relative change in brightness, which skin alone does not reach
FEW_LINES, NO_LINES = 0.36, 0.15  # the share of fine detail that runs across the finger, as creases do

_ROWS = slice(16, 144)
_WAVELENGTHS = 128 / np.arange(1, 65)
_TAPER = np.sqrt(np.hanning(128))[:, None].astype(np.float32)
_THROUGH_TIP = np.arange(-16, 17) * 0.005 + 1j * np.c_[[-0.015, 0, 0.015]]  # finger lengths


def check_quality(hand: Hand, strips: Strips, detail: Floats) -> None:
    sheet = detail.reshape(-1, COLUMNS)
    flat = cv2.blur(np.abs(sheet), (7, 7)) < FLAT
    if flat.mean() > MOST_FLAT:
        raise Retry(Reason.GLARE if strips.grey.reshape(flat.shape)[flat].mean() > WHITE else Reason.NO_DETAIL)
    slenderness = sum(finger.length / finger.width for finger in hand.fingers) / len(hand.fingers)
    if slenderness < STUBBY or (slenderness < SHORT and _end_brightness(strips) < DIM_ENDS):
        raise Retry(Reason.NOT_FLAT)
    tip = _tip_softness(strips.level, hand)
    rough = _median(np.abs(cv2.blur(sheet, (3, 3))[::3, 4:-4:3])) > ROUGH
    if tip > SOFT_TIP or rough:
        lines, fine_lines = _lines(detail)
        if rough and lines < FEW_LINES:
            raise Retry(Reason.NO_DETAIL)
        if (tip > SOFT_TIP and lines < NO_LINES) or (tip > BLURRED_TIP and fine_lines < FEW_FINE_LINES):
            raise Retry(Reason.BLURRED)


def _end_brightness(strips: Strips) -> float:
    middles = strips.grey[:, :, 8:-8]
    return float(np.median(middles[:, 10:50].mean((1, 2)) / (middles[:, 100:140].mean((1, 2)) + 1)))


def _tip_softness(level: Level, hand: Hand) -> float:
    """Unlike the skin, a fingertip has the same sharp edge for everyone."""
    points = np.array(
        [
            complex(*level.from_scan(f.tip)) + complex(*f.axis) * f.length / level.step * _THROUGH_TIP
            for f in hand.fingers
        ],
        np.complex64,
    )
    places = points.view(np.float32).reshape(-1, _THROUGH_TIP.shape[1], 2)
    grey = cv2.remap(level.image, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    profiles = grey.reshape(points.shape).mean(1)
    steepest = np.abs(profiles[:, 2:] - profiles[:, :-2]).max(1) / 0.01
    return float(np.sort(np.ptp(profiles, axis=1) / (steepest + 1e-3))[1:3].mean())


def _lines(detail: Floats) -> tuple[float, float]:
    """From the spectrum along the fingers. Columns three apart share the lines, and not the noise."""
    spectrum = np.fft.rfft(evened(detail)[:, _ROWS, 4:-4] * _TAPER, axis=1)[:, 1:]
    power = (np.abs(spectrum) ** 2).mean((0, 2))
    shared = (spectrum[..., 3:] * spectrum[..., :-3].conj()).real.mean((0, 2))
    return _band(shared, 5.5, 10) / _band(power, 5.5, 10), _band(shared, 6, 13) / max(_band(shared, 18, 64), 1e-9)


def _band(power: Array, shortest: float, longest: float) -> float:
    return float(power[(shortest < _WAVELENGTHS) & (longest >= _WAVELENGTHS)].mean())


def _median(values: Array) -> float:
    return float(np.partition(values, values.size // 2, None)[values.size // 2])
