"""Image files as people save them, read as the grey scans that a model takes."""

import io
import warnings
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from digitgate.biometrics.arrays import MAX_PIXELS, Grey
from digitgate.errors import DigitgateError
from digitgate.files import read_limited

FORMATS = ("PNG", "JPEG", "TIFF", "BMP", "PPM", "WEBP")
SUFFIXES = frozenset({".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp", ".pnm", ".pgm", ".ppm", ".webp"})
MAX_FILE_BYTES = 7 * MAX_PIXELS  # 16-bit colour, uncompressed


def read_scan(path: Path | str) -> Grey:
    content = read_limited(Path(path), MAX_FILE_BYTES)
    if not content:
        raise DigitgateError(f"{path} is empty: save or copy the image again")
    too_large = DigitgateError(f"{path} is over {MAX_PIXELS // 10**6} megapixels: scan at a lower resolution")
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(io.BytesIO(content), formats=FORMATS) as image:
            if image.width * image.height > MAX_PIXELS:
                raise too_large
            ImageOps.exif_transpose(image, in_place=True)
            return _grey(image)
    except Image.DecompressionBombError as error:
        raise too_large from error
    except UnidentifiedImageError as error:
        raise DigitgateError(f"{path} is not a PNG, JPEG, TIFF, BMP, PNM or WebP image") from error
    except (OSError, ValueError, SyntaxError, TypeError, EOFError) as error:  # what Pillow's decoders raise
        raise DigitgateError(f"{path} is damaged or cut short ({error}): save or copy it again") from error


def _grey(image: Image.Image) -> Grey:
    if image.mode.startswith("I"):  # Pillow's own conversion clips 16-bit levels instead of scaling them
        return (np.asarray(image).clip(0, 65535) >> 8).astype(np.uint8)
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "black"), image.convert("RGBA"))
    return np.array(image.convert("L"))
