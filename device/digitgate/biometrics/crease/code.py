"""What is kept of a probe, and the bytes that are kept of an enrolment."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from digitgate.biometrics.arrays import Array, Floats
from digitgate.biometrics.crease.strips import FINGERS

BLOCKS, BLOCK_ROWS, CODE_COLUMNS, FILTERS = 8, 10, 8, 3
CODE_SHAPE = FINGERS, BLOCKS * BLOCK_ROWS, CODE_COLUMNS, FILTERS
"""Signs at every second row and fourth column of the strips."""
BODY = np.dtype(
    [("signs", np.uint8, int(np.prod(CODE_SHAPE)) // 8), ("places", ">u2", (BLOCKS, FINGERS, 2)), ("side", ">u2")]
)
SAME_RESOLUTION = 1.25  # scans whose sizes are closer than this differ in their window
_SIGNS = 2 * np.unpackbits(np.arange(256, dtype=np.uint8)).reshape(256, 8).astype(np.float32) - 1


@dataclass(frozen=True, eq=False)
class Creases:
    responses: Floats
    """By finger, row, every second column and filter."""
    places: Array
    """Where on the glass each block lies, by block, slide, roll and finger: x + iy in the scan's pixels."""
    side: int
    """The scan's longer side."""


def pack(responses: Floats, places: Array, side: int) -> bytes:
    """From responses of CODE_SHAPE, and places by block and finger."""
    body = np.zeros((), BODY)
    body["signs"] = np.packbits(responses > 0)
    body["places"] = np.stack([places.real, places.imag], -1).clip(0, side).round()
    body["side"] = side
    return body.tobytes()


def signs_of(bodies: Sequence[bytes]) -> Floats:
    """As 1 and -1, by code and CODE_SHAPE."""
    return _SIGNS.take(np.frombuffer(b"".join(bodies), BODY)["signs"], 0).reshape(-1, *CODE_SHAPE)


def places_of(bodies: Sequence[bytes], side: int) -> Array:
    """By block, finger and code, on a scan of that side."""
    records = np.frombuffer(b"".join(bodies), BODY)
    scales = np.float32(side) / records["side"].clip(1)
    scales[(scales < SAME_RESOLUTION) & (scales > 1 / SAME_RESOLUTION)] = 1
    places: Array = records["places"].astype(np.float32).view(np.complex64)[..., 0].transpose(1, 2, 0) * scales
    return places


def is_well_formed(body: bytes) -> bool:
    """Skin gives about as many ones as zeros, and erased memory does not."""
    if len(body) != BODY.itemsize:
        return False
    size = BODY["signs"].itemsize
    return 2 * size < int.from_bytes(body[:size]).bit_count() < 6 * size
