"""Drawn hands on a scanner's glass, for demonstrations and tests. They are no evidence of accuracy."""

import cv2
import numpy as np

from digitgate.biometrics.arrays import Array, Grey
from digitgate_sim.skin import PIXELS_PER_MM, DrawnFinger, fingers_of

WINDOW_MM = 150, 160  # across and down
GLASS = 18  # grey level
GAP_MM = 2.5  # between fingers, at their roots


def draw_hand(
    person: int, placement: int = 0, dpi: int = 150, *, fingers: int = 4, together: bool = False, lid: int = GLASS
) -> Grey:
    """The same arguments always give the same scan.

    Each `placement` shifts, turns, spreads, rolls and lights the person's fingers anew. With fewer `fingers` the
    rest are folded away; `together` leaves no gap between them; `lid` is the grey behind the hand.
    """
    random = np.random.default_rng([1, person, placement])
    own = fingers_of(person)
    skin = np.zeros((WINDOW_MM[1] * PIXELS_PER_MM, WINDOW_MM[0] * PIXELS_PER_MM), np.float32)
    cover = np.zeros_like(skin)
    turn = np.exp(1j * np.radians(random.uniform(-9, 9)))
    origin = complex(75 + random.uniform(-4, 4), 108 + random.uniform(-5, 5))
    pitches = np.array([finger.width for finger in own]) + (-5 if together else GAP_MM)
    across = pitches.cumsum() - pitches / 2 - pitches.sum() / 2
    roots = across + 1j * np.array([9, 2, 0, 3])
    spread = 0 if together else random.uniform(5, 8)
    for place, finger in enumerate(own[:fingers]):
        lean = np.exp(1j * np.radians(spread * (place - 1.6 + random.uniform(-0.15, 0.15))))
        _lay(finger, origin + turn * roots[place], turn * lean, random, skin, cover, shaded=not together)
    left, right = roots[0] - pitches[0] / 2, roots[3] + pitches[3] / 2
    palm = origin + turn * np.array([left, *roots, right, right + 4 + 90j, left - 4 + 90j])
    palm_cover = np.zeros(skin.shape, np.uint8)
    cv2.fillPoly(palm_cover, [(np.c_[palm.real, palm.imag] * PIXELS_PER_MM).astype(np.int32)], (255,))
    behind = lid + cv2.GaussianBlur(palm_cover, (5, 5), 0) * np.float32((165 - lid) / 255)
    return _scanned(behind + cover * (skin * random.uniform(165, 185) - behind), dpi, random)


def empty_glass(dpi: int = 150, *, lid: int = GLASS) -> Grey:
    return _scanned(np.full(WINDOW_MM[::-1], lid, np.float32), dpi, np.random.default_rng(2))


def _lay(
    finger: DrawnFinger,
    root: complex,
    turn: complex,
    random: np.random.Generator,
    skin: Array,
    cover: Array,
    shaded: bool,
) -> None:
    texture, shape = finger.pressed(roll=random.uniform(-0.8, 0.8), shaded=shaded)
    across, along = turn * random.uniform(0.98, 1.02), 1j * turn * random.uniform(0.985, 1.015)
    corner = root * PIXELS_PER_MM - across * texture.shape[1] / 2 - along * finger.root_row
    warp = np.array([[across.real, along.real, corner.real], [across.imag, along.imag, corner.imag]])
    laid = cv2.warpAffine(shape, warp, skin.shape[::-1])
    np.copyto(skin, cv2.warpAffine(texture, warp, skin.shape[::-1]), where=laid > cover)
    np.maximum(cover, laid, out=cover)


def _scanned(light: Array, dpi: int, random: np.random.Generator) -> Grey:
    size = round(WINDOW_MM[0] * dpi / 25.4), round(WINDOW_MM[1] * dpi / 25.4)
    method = cv2.INTER_AREA if size[0] < light.shape[1] else cv2.INTER_LINEAR
    scan = cv2.resize(light.clip(0, 250).astype(np.uint8), size, interpolation=method)
    scan += random.integers(0, 4, scan.shape, np.uint8)
    return np.asarray(scan, np.uint8)
