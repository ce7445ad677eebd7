"""Telling a hand from the print that an earlier one left on the glass, which has the same creases, only fainter."""

from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager

import cv2
import numpy as np

from digitgate.biometrics.arrays import Floats, Grey
from digitgate.biometrics.retry import Reason, Retry

SIDE = 160  # pixels: two hands that lie alike still differ in their outlines
REMEMBERED = 16
ALIKE = 0.7  # correlation
FAINTER = 0.5  # than the hand that left it
EDGE, FEWEST_EDGES = 2.5, 0.005  # grey levels, and a share of the pixels: the faintest hand has several times more
FAINT = 50  # grey levels; what is brighter on the idle glass may be a holder who has yet to touch their card
_MIDDLE = slice(SIDE // 8, -SIDE // 8)


class Ghosts:
    """Keeps, in memory, the edges of what the scanner last saw. Too coarse to hold a crease."""

    def __init__(self) -> None:
        self._hands: deque[Floats] = deque(maxlen=REMEMBERED)
        self._glass = np.zeros(SIDE * SIDE, np.float32)  # with the scanner's frame, which every scan shares

    def saw_glass(self, scan: Grey) -> None:
        thumbnail = _thumbnail(scan)
        marks = cv2.morphologyEx(thumbnail, cv2.MORPH_TOPHAT, np.ones((SIDE // 5,) * 2, np.uint8))
        if np.quantile(marks[_MIDDLE, _MIDDLE], 0.95) < FAINT:
            self._glass = _edges(thumbnail)

    @contextmanager
    def watching(self, scan: Grey) -> Iterator[None]:
        """Raises Retry for a faint copy of an earlier hand, or for nothing more than lay on the idle glass.

        Otherwise the scan is remembered, unless the block finds no hand in it.
        """
        edges = _edges(_thumbnail(scan)) - self._glass
        if (np.abs(edges) > EDGE).mean() < FEWEST_EDGES or any(_is_ghost(edges, hand) for hand in self._hands):
            raise Retry(Reason.NO_HAND)
        is_hand = True
        try:
            yield
        except Retry as retry:
            is_hand = retry.reason not in (Reason.NO_HAND, Reason.TOO_DARK)
            raise
        finally:
            self._hands.extend([edges] * is_hand)


def _is_ghost(edges: Floats, hand: Floats) -> bool:
    power = hand @ hand
    return bool(ALIKE * np.sqrt(power * (edges @ edges)) < edges @ hand < FAINTER * power)


def _thumbnail(scan: Grey) -> Floats:
    return np.asarray(cv2.pyrDown(cv2.resize(scan, (2 * SIDE, 2 * SIDE), interpolation=cv2.INTER_NEAREST)), np.float32)


def _edges(thumbnail: Floats) -> Floats:
    return np.asarray(thumbnail - cv2.blur(thumbnail, (5, 5))).ravel()
