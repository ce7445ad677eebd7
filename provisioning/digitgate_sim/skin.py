"""The fingers of an imaginary person: proportions, joint creases, wrinkles and mottling. Lengths are in mm."""

from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from digitgate.biometrics.arrays import Array

PIXELS_PER_MM = 4
LENGTHS = 60, 75, 81, 73  # little finger first
WIDTHS = 16.5, 18, 19, 19
INTO_PALM = 12
CANVAS_WIDTH = 26


@dataclass(frozen=True, eq=False)
class DrawnFinger:
    width: float
    root_row: int
    texture: Array
    """Brightness about 1, tip at the top."""

    def pressed(self, roll: float, shaded: bool) -> tuple[Array, Array]:
        """Its brightness and its coverage, lying rolled by `roll` mm."""
        rows, columns = self.texture.shape
        y, x = np.ogrid[:rows, :columns]
        radius = self.width * PIXELS_PER_MM / 2 * (0.86 + 0.14 * np.minimum(y / self.root_row, 1))
        outward = np.hypot(x - columns / 2, np.maximum(radius + 1 - y, 0)) / radius
        into_palm = np.clip((y - self.root_row) / (rows - self.root_row), 0, 1)
        cover = np.clip((1 - outward) * radius + 0.5, 0, 1) * (1 - into_palm)
        shade = 1 - 0.3 * shaded * np.minimum(outward, 1) ** 4 * (1 - into_palm) ** 4
        rolled = np.roll(self.texture, round(roll * PIXELS_PER_MM), 1)
        return (rolled * shade).astype(np.float32), cover.astype(np.float32)


@lru_cache(maxsize=16)
def fingers_of(person: int) -> tuple[DrawnFinger, ...]:
    random = np.random.default_rng([0, person])
    size, build = random.uniform(0.9, 1.06), random.uniform(0.95, 1.05)
    return tuple(
        _finger(length * size * random.uniform(0.97, 1.03), width * size * build, random)
        for length, width in zip(LENGTHS, WIDTHS, strict=True)
    )


def _finger(length: float, width: float, random: np.random.Generator) -> DrawnFinger:
    shape = round((length + INTO_PALM) * PIXELS_PER_MM), CANVAS_WIDTH * PIXELS_PER_MM
    ink = np.zeros(shape, np.uint8)
    for _ in range(70):
        middle = complex(random.uniform(2, CANVAS_WIDTH - 2), random.uniform(4, length))
        _line(ink, middle, random.uniform(3, 9), random.normal(0, 0.7), random.uniform(10, 35), random)
    for joint in (0.34, 0.65, 0.96):
        depth = length * (joint + random.normal(0, 0.02))
        for _ in range(3):
            middle = complex(CANVAS_WIDTH / 2 + random.normal(0, 3), depth + random.normal(0, 1.6))
            _line(ink, middle, random.uniform(9, 20), random.normal(0, 0.13), random.uniform(35, 70), random)
    mottling = cv2.GaussianBlur(random.standard_normal(shape, np.float32), (0, 0), 1.6)
    texture = 1 - cv2.GaussianBlur(ink.astype(np.float32), (0, 0), 0.9) / 255 + 0.12 * mottling
    return DrawnFinger(width, round(length * PIXELS_PER_MM), texture)


def _line(ink: Array, middle: complex, length: float, angle: float, depth: float, random: np.random.Generator) -> None:
    along = np.linspace(-0.5, 0.5, 7)
    points = middle + length * np.exp(1j * angle) * (along + 1j * random.normal(0, 0.2) * along**2)
    cv2.polylines(ink, [(np.c_[points.real, points.imag] * PIXELS_PER_MM).astype(np.int32)], False, (depth,), 2)
