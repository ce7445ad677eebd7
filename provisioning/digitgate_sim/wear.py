"""What a door does to a scan of a bright hand on dark glass. Sizes are in pixels at about 150 dpi.

A pattern that belongs to the scanner is the same under every hand, which is what makes strangers alike.
"""

from collections.abc import Callable
from functools import cached_property, partial

import cv2
import numpy as np

from digitgate.biometrics.arrays import Array, Grey
from digitgate.biometrics.hand import Finger, Hand
from digitgate.biometrics.locator import locate_hand


class Scene:
    def __init__(self, scan: Grey, seed: int) -> None:
        self.scan, self.seed = scan, seed
        self.light = scan.astype(np.float32)
        self.y, self.x = np.indices(scan.shape, np.float32)

    @cached_property
    def hand(self) -> Hand:
        return locate_hand(self.scan)

    @cached_property
    def skin(self) -> Array:
        """From 0 on the glass to 1 on the hand."""
        inside = cv2.fillPoly(np.zeros_like(self.light), [np.rint(self.hand.outline).astype(np.int32)], (1,))
        return _blur(inside, 1)

    def toward(self, degrees: float) -> Array:
        distance = self.x * np.cos(np.radians(degrees)) + self.y * np.sin(np.radians(degrees))
        return np.asarray(distance - distance.min())

    def on_finger(self, finger: Finger) -> tuple[Array, Array]:
        """Every pixel's place: along in finger lengths, and across in finger widths."""
        offsets = np.stack([self.x, self.y], -1) - finger.tip
        return offsets @ finger.axis / finger.length, offsets @ finger.across / finger.width

    def fixed_noise(self, sigma: float) -> Array:
        rows, columns = self.scan.shape
        noise = np.random.default_rng(7).standard_normal((max(rows, 1300), max(columns, 1300)), np.float32)
        noise = _blur(noise[:rows, :columns], sigma)
        return np.asarray(noise / noise.std())


def _blur(image: Array, sigma: float) -> Array:
    return cv2.GaussianBlur(image, (0, 0), sigma)


def defocus(scene: Scene, sigma: float, noise: float = 0) -> Array:
    return _blur(scene.light, sigma) + np.random.default_rng(scene.seed).normal(0, noise, scene.scan.shape)


def smear(scene: Scene, across: int, down: int) -> Array:
    return cv2.blur(scene.light, (across, down))


def glare(scene: Scene, clipped: float) -> Array:
    return np.asarray(scene.light * 255 / np.quantile(scene.light[scene.skin > 0.9], 1 - clipped))


def daylight(scene: Scene, degrees: float, edge: float = 3) -> Array:
    distance = scene.toward(degrees)
    lit = 0.5 + 0.5 * np.tanh(edge * (distance / distance.max() - 0.5))
    return np.asarray(scene.light * (0.45 + 0.6 * lit) + 60 * lit)


def bands(
    scene: Scene, degrees: float, period: float, depth: float, ragged: bool = False, added: bool = False
) -> Array:
    distance = scene.toward(degrees)
    wave = np.sin(2 * np.pi * distance / period)
    if ragged:
        wave = np.interp(4 * distance / period, np.arange(9000), np.random.default_rng(7).standard_normal(9000))
    return np.asarray(scene.light + depth * wave * (130 if added else scene.light))


def dust(scene: Scene, size: float, strength: float) -> Array:
    return np.asarray(scene.light + strength * np.clip(scene.fixed_noise(size) - 2, 0, 0.7))


def film(scene: Scene, size: float, depth: float) -> Array:
    return np.asarray(scene.light * (1 + depth * scene.fixed_noise(size)))


def scratches(scene: Scene) -> Array:
    ink = np.zeros_like(scene.light)
    cv2.polylines(ink, list(np.random.default_rng(7).integers(0, 900, (40, 2, 2), np.int32)), False, (1,), 2)
    return np.asarray(scene.light + 50 * _blur(ink, 0.8))


def slip(scene: Scene, across: float, down: float) -> Array:
    middle = scene.hand.fingers[1]
    row = middle.tip[1] + np.random.default_rng(scene.seed).uniform(0.3, 0.8) * middle.length
    shift = (np.tanh((scene.y - row) / 15) / 2).astype(np.float32)
    return cv2.remap(scene.light, scene.x + across * shift, scene.y + down * shift, cv2.INTER_LINEAR)


def band_on_finger(scene: Scene, start: float, end: float, brightness: float) -> Array:
    """A plaster or a ring."""
    along, across = scene.on_finger(scene.hand.fingers[scene.seed % 4])
    covered = _blur(((along > start) & (along < end) & (abs(across) < 0.6)) * scene.skin, 1)
    return np.asarray(scene.light + covered * (brightness * np.median(scene.light[scene.skin > 0.9]) - scene.light))


def darker_skin(scene: Scene, share: float) -> Array:
    glass = np.median(scene.light[scene.skin < 0.1])
    return np.asarray(defocus(scene, 0.3, 2) - (1 - share) * scene.skin * (scene.light - glass).clip(0))


def smaller(scene: Scene, scale: float) -> Array:
    small = cv2.resize(scene.light, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    rows, columns = np.subtract(scene.scan.shape, small.shape)
    return np.pad(small, ((rows, 0), (columns // 2, columns // 2)), constant_values=np.quantile(small, 0.2))


def clutter(scene: Scene) -> Array:
    """A white sleeve, and coins."""
    light = scene.light.copy()
    light[-50:] = 235
    for x, y in ((70, 70), (light.shape[1] - 70, 60), (60, light.shape[0] - 140)):
        cv2.circle(light, (x, y), 55, (220,), -1)
    return np.asarray(light + (scene.light - light) * scene.skin * (scene.y < len(light) - 50))


def lid(scene: Scene, grey: float, shadow: float) -> Array:
    behind = grey * (1 - shadow * np.roll(_blur(scene.skin, 9), 6, 0))
    return np.asarray(behind + scene.skin * (scene.light - behind))


def touching(scene: Scene, overlap: float) -> Array:
    """Each finger swung at its root until it leans on its neighbour."""
    fingers = scene.hand.fingers
    places = [scene.on_finger(finger) for finger in fingers]
    owner = np.argmin([abs(across) for _, across in places], 0)
    parts = [scene.skin * (owner == n) * (along < 1) * (abs(across) < 1) for n, (along, across) in enumerate(places)]
    light = scene.light + np.minimum(
        2 * sum(part * (along < 0.93) for part, (along, _) in zip(parts, places, strict=True)), 1
    ) * (np.quantile(scene.light, 0.15) - scene.light)
    taken = np.zeros_like(light)
    for n, inward in ((1, 0), (2, 1), (0, -1), (3, 1)):
        for degrees in np.arange(-3, 40, 0.5) if inward else [0]:
            turn = cv2.getRotationMatrix2D(fingers[n].base.tolist(), float(inward * degrees), 1)
            part = cv2.warpAffine(parts[n], turn, light.shape[::-1])
            if (part * taken).sum() > overlap * part.sum():
                break
        moved = cv2.warpAffine(scene.light, turn, light.shape[::-1])
        light = np.where(part > 0.3, np.where(taken > 0.3, np.maximum(light, moved), moved), light)
        taken = np.maximum(taken, part)
    return np.asarray(light)


def curled(scene: Scene, fingers: int, kept: float) -> Array:
    """Fingers bent off the glass at the middle joint, so that their ends are short, dim and soft."""
    light = scene.light
    glass = np.quantile(light, 0.15)
    lifted = glass + 0.75 * (_blur(light, 3) - glass)
    places = [scene.on_finger(finger) for finger in scene.hand.fingers]
    owner = np.argmin([abs(across) for _, across in places], 0)
    for n in (scene.seed + np.arange(fingers)) % 4:
        finger, (along, across) = scene.hand.fingers[n], places[n]
        pulled = (0.62 - along) * (1 / kept - 1) * finger.length
        x, y = (np.float32(at - pulled * step) for at, step in zip((scene.x, scene.y), finger.axis, strict=True))
        end = cv2.remap(lifted, np.asarray(x), np.asarray(y), cv2.INTER_LINEAR, borderValue=float(glass))
        light = np.where((owner == n) & (along < 0.62) & (abs(across) < 0.9), end, light)
    return light


def off_the_glass(scene: Scene, degrees: float, share: float) -> Array:
    """The hand pushed over the border by a share of the window."""
    rows, columns = scene.scan.shape
    x, y = share * columns * np.cos(np.radians(degrees)), share * rows * np.sin(np.radians(degrees))
    shift, glass = np.array([[1, 0, x], [0, 1, y]]), float(np.quantile(scene.light, 0.15))
    return cv2.warpAffine(scene.light, shift, (columns, rows), borderValue=glass)


BEARABLE: dict[str, Callable[[Scene], Array]] = {
    "soft focus": partial(defocus, sigma=2.2, noise=1),
    "noise": partial(defocus, sigma=0.3, noise=12),
    "sideways smear": partial(smear, across=9, down=1),
    "mild glare": partial(glare, clipped=0.35),
    "daylight from the left": partial(daylight, degrees=180),
    "daylight from the tips": partial(daylight, degrees=270),
    "bands": partial(bands, degrees=90, period=22, depth=0.06),
    "ragged bands": partial(bands, degrees=90, period=12, depth=0.04, ragged=True),
    "flicker": partial(bands, degrees=90, period=14, depth=0.04, added=True),
    "streaks": partial(bands, degrees=0, period=12, depth=0.04, ragged=True),
    "slanted bands": partial(bands, degrees=60, period=18, depth=0.04),
    "ragged slanted bands": partial(bands, degrees=110, period=12, depth=0.02, ragged=True),
    "bright dust": partial(dust, size=1.5, strength=110),
    "dark dust": partial(dust, size=1.5, strength=-60),
    "greasy film": partial(film, size=2.5, depth=0.02),
    "scratches": scratches,
    "slip sideways": partial(slip, across=16, down=0),
    "slip along": partial(slip, across=-6, down=-16),
    "plaster": partial(band_on_finger, start=0.2, end=0.55, brightness=1.25),
    "bright ring": partial(band_on_finger, start=0.8, end=0.88, brightness=1.8),
    "dark ring": partial(band_on_finger, start=0.8, end=0.88, brightness=0.25),
    "darker skin": partial(darker_skin, share=0.4),
    "small hand": partial(smaller, scale=0.55),
    "sleeve and coins": clutter,
    "white lid": partial(lid, grey=240, shadow=0),
    "white lid with shadows": partial(lid, grey=235, shadow=0.6),
    "fingers touching": partial(touching, overlap=0.003),
}
"""A holder should get in."""

HOPELESS: dict[str, Callable[[Scene], Array]] = {
    "out of focus": partial(defocus, sigma=8),
    "out of focus and noisy": partial(defocus, sigma=8, noise=4),
    "a patch of sun": partial(daylight, degrees=30, edge=30),
    "long smear": partial(smear, across=1, down=35),
    "blinding glare": partial(glare, clipped=0.93),
    "jerk sideways": partial(slip, across=70, down=0),
    "jerk along": partial(slip, across=0, down=70),
    "a curled finger": partial(curled, fingers=1, kept=0.4),
    "curled fingers": partial(curled, fingers=4, kept=0.5),
    "tips off the glass": partial(off_the_glass, degrees=270, share=0.25),
    "half off the glass": partial(off_the_glass, degrees=0, share=0.4),
    "heavy noise": partial(defocus, sigma=0.3, noise=45),
    "deep bands": partial(bands, degrees=75, period=14, depth=0.2, ragged=True),
    "thick film": partial(film, size=2.5, depth=0.12),
}
"""A holder may be asked again, and a stranger must gain nothing."""


def worn(scan: Grey, condition: str, seed: int = 0) -> Grey:
    return np.asarray((BEARABLE | HOPELESS)[condition](Scene(scan, seed)).round().clip(0, 255), np.uint8)
