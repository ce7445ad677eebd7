"""What a camera and its lamp can do to a frame. Patterns are the same in every frame, as one camera's would be."""

import cv2
import numpy as np


def blur(image, along, across=None):
    return cv2.GaussianBlur(image, (0, 0), along, sigmaY=across or along)


def bands(image, strength, degrees, period=None):
    """Lines at an angle from the rows: a sine wave or, with no period, random ones."""
    y, x = np.indices(image.shape)
    across = y * np.cos(np.radians(degrees)) + x * np.sin(np.radians(degrees))
    random = np.interp(across, np.arange(-300, 300, 2), np.random.default_rng(1).standard_normal(300))
    return image * (1 + strength * (np.sin(2 * np.pi * across / period) if period else random))


def grain(shape):
    texture = blur(np.random.default_rng(1).standard_normal(shape), 2)
    return texture / texture.std()


def dust(image, strength):
    return image + strength * blur((np.random.default_rng(1).random(image.shape) < 0.002).astype(float), 1.2)


def background(image, rows=0, columns=0, level=120):
    y, x = np.indices(image.shape)
    return np.where((y < rows) | (y >= len(image) - rows) | (x < columns), level + 5 * grain(image.shape), image)


def noise(image, sigma):
    return image + np.random.default_rng(int(image.sum())).normal(0, sigma, image.shape)


def worn(image, change):
    return np.clip(change(image.astype(float)), 0, 255).round().astype(np.uint8)


MILD = {
    "soft focus": lambda image: blur(image, 1.5),
    "noise": lambda image: noise(image, 8),
    "dim": lambda image: image / 4,
    "side light": lambda image: image * np.linspace(0.45, 1.1, image.shape[1]),
    "glare": lambda image: image * 255 / np.percentile(image, 80),
    "flicker": lambda image: bands(bands(image, 0.1, 0, 11), 0.02, 0),
    "dust": lambda image: dust(image, 500),
    "grain": lambda image: image + 3 * grain(image.shape),
}

SEVERE = {
    **{f"blur {sigma}": lambda image, sigma=sigma: blur(image, sigma) for sigma in (2.2, 3, 6)},
    "blur and noise": lambda image: noise(blur(image, 5), 2),
    "smear along": lambda image: blur(image, 4, 0.1),
    "smear across": lambda image: blur(image, 0.1, 5),
    "heavy noise": lambda image: noise(image, 18),
    "heavy glare": lambda image: image * 255 / np.percentile(image, 58),
    "heavy dust": lambda image: dust(image, 1500),
    "heavy grain": lambda image: image + 8 * grain(image.shape),
    "outline": lambda image: background(image, rows=12, level=60),
    "quarter background": lambda image: background(image, columns=55),
    "half background": lambda image: background(image, columns=110),
    "mostly background": lambda image: background(image, columns=180),
    **{
        f"bands of {strength} at {degrees} degrees, period {period}": (
            lambda image, wave=(strength, degrees, period): bands(image, *wave)
        )
        for strength in (0.01, 0.02, 0.05)
        for degrees in (10, 45, 90)
        for period in (11, None)
    },
}
