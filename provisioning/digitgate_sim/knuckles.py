"""Drawn knuckles, as a camera over a rest would crop them. They show that a door works, not how accurate it is."""

import cv2
import numpy as np

from digitgate.biometrics.arrays import Array, Grey
from digitgate.biometrics.knuckle.frame import COLUMNS, ROWS

SKIN_ROWS, SKIN_COLUMNS = 180, 320
SUBPIXEL_BITS = 4


def draw_knuckle(person: int, placement: int = 0) -> Grey:
    """The same numbers give the same picture. Each placement lies, bends and is lit a little differently."""
    random = np.random.default_rng([1, person, placement])
    y, x = np.indices((ROWS, COLUMNS), np.float32)
    y, x = y - ROWS / 2, x - COLUMNS / 2
    turn, stretch = np.radians(random.uniform(-3, 3)), random.uniform(0.97, 1.03)
    along = stretch * x + turn * y + random.uniform(-12, 12) + random.uniform(-2, 2) * (y / ROWS * 2) ** 2
    across = y - turn * x + random.uniform(-8, 8)
    where = np.dstack([along + SKIN_COLUMNS / 2, across + SKIN_ROWS / 2]).astype(np.float32)
    depth = cv2.remap(_skin(person), where[..., 0], where[..., 1], cv2.INTER_LINEAR)
    light = random.uniform(135, 165) + 55 * np.exp(-((along / 60) ** 2) - (across / 55) ** 2)
    return _exposed(light * (1 - random.uniform(0.12, 0.18) * depth), random)


def empty_rest() -> Grey:
    return _exposed(np.full((ROWS, COLUMNS), 45.0), np.random.default_rng(2))


def _skin(person: int) -> Array:
    """The depth of the folds that bow around the joint, and of the wrinkles between them."""
    random = np.random.default_rng([0, person])
    depth = np.zeros((SKIN_ROWS, SKIN_COLUMNS), np.uint8)
    for middle in np.cumsum(random.uniform(5, 21, 26)):
        top = random.uniform(-20, 80)
        rows = np.linspace(top, top + random.uniform(60, 150), 14)
        bow = (
            np.copysign(30 + abs(SKIN_COLUMNS / 2 - middle), SKIN_COLUMNS / 2 - middle)
            * random.uniform(0.2, 0.5)
            * (rows / SKIN_ROWS * 2 - 1) ** 2
        )
        _crease(depth, middle + bow + np.cumsum(random.normal(0, 2.2, len(rows))), rows, random.uniform(130, 255), 2)
    for _ in range(170):
        heading = np.cumsum([random.uniform(0, np.pi), *random.normal(0, 0.25, 3)])
        step = random.uniform(4, 11)
        columns = random.uniform(0, SKIN_COLUMNS) + step * np.cumsum(np.cos(heading))
        rows = random.uniform(-20, SKIN_ROWS) + step * np.cumsum(np.sin(heading))
        _crease(depth, columns, rows, random.uniform(70, 190), 1)
    return cv2.GaussianBlur(depth.astype(np.float32) / 255, (0, 0), 1)


def _crease(depth: Array, columns: Array, rows: Array, strength: float, width: int) -> None:
    points = (np.column_stack([columns, rows]) * 2**SUBPIXEL_BITS).astype(np.int32)
    cv2.polylines(depth, [points], False, strength, width, cv2.LINE_AA, SUBPIXEL_BITS)


def _exposed(light: Array, random: np.random.Generator) -> Grey:
    picture: Grey = np.clip(light + random.normal(0, 1.5, light.shape), 0, 255).astype(np.uint8)
    return picture
