"""Image files as people save them, read as the grey scans that a model takes."""

import io
import struct
import warnings
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError
from PIL.ImageFile import ImageFile

from digitgate.biometrics.arrays import MAX_PIXELS, Array, Grey
from digitgate.errors import DigitgateError
from digitgate.files import read_limited

FORMATS = ("PNG", "JPEG", "TIFF", "BMP", "PPM", "WEBP")
SUFFIXES = frozenset({".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp", ".pnm", ".pgm", ".ppm", ".webp"})
MAX_FILE_BYTES = 7 * MAX_PIXELS  # 16-bit colour, uncompressed
SENSOR_BITS = (8, 10, 12, 14, 16)
DECODER_ERRORS = (OSError, ValueError, SyntaxError, TypeError, EOFError, OverflowError, struct.error, cv2.error)


def read_scan(path: Path | str) -> Grey:
    content = read_limited(Path(path), MAX_FILE_BYTES)
    if not content:
        raise DigitgateError(f"{path} is empty: save or copy the image again")
    too_large = DigitgateError(f"{path} is over {MAX_PIXELS // 10**6} megapixels: scan at a lower resolution")
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(io.BytesIO(content), formats=FORMATS) as file:
            if file.width * file.height > MAX_PIXELS:
                raise too_large
            if file.mode == "F" or (file.mode == "I" and file.format == "TIFF"):
                raise DigitgateError(f"{path} has signed or 32-bit samples: save it with 8 or 16 bits a channel")
            return _upright_grey(_narrowed(file, content) if _is_deep(file) else file)
    except Image.DecompressionBombError as error:
        raise too_large from error
    except UnidentifiedImageError as error:
        raise DigitgateError(f"{path} is not a whole PNG, JPEG, TIFF, BMP, PNM or WebP image") from error
    except DECODER_ERRORS as error:
        raise DigitgateError(f"{path} is damaged or cut short ({error}): save or copy it again") from error


def _is_deep(file: ImageFile) -> bool:
    """Whether a channel has over 8 bits. Pillow calls 16-bit colour plain RGB, and only its decoder's settings tell."""
    if file.mode.startswith("I"):
        return True
    if file.format == "PPM":
        return any(isinstance(tile.args, tuple) and tile.args[-1] in range(256, 2**16) for tile in file.tile)
    return file.format in ("PNG", "TIFF") and any(";16" in str(tile.args) for tile in file.tile)


def _narrowed(file: ImageFile, content: bytes) -> Image.Image:
    """Through OpenCV, since Pillow keeps the high byte of 16-bit colour, and that is 4 bits of a 12-bit sensor's."""
    levels = cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_UNCHANGED)
    if levels is None:
        raise ValueError("its pixels cannot be decoded")
    if levels.ndim == 3:
        colour, alpha = levels[..., 2::-1], levels[..., 3:]
        image = Image.fromarray(np.dstack([_top_bits(colour), _top_bits(alpha)]))
    else:
        image = Image.fromarray(_top_bits(levels))
    if "exif" in file.info:  # a TIFF has none here, and OpenCV has turned it already
        image.info["exif"] = file.info["exif"]
    return image


def _top_bits(levels: Array) -> Grey:
    """A file does not say how many of its 16 bits the sensor filled, so the brightest pixel must."""
    filled = int(levels.max(initial=0)).bit_length()
    return (levels >> min(bits for bits in SENSOR_BITS if bits >= filled) - 8).astype(np.uint8)


def _upright_grey(image: Image.Image) -> Grey:
    ImageOps.exif_transpose(image, in_place=True)
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "black"), image.convert("RGBA"))
    return np.array(image.convert("L"))
