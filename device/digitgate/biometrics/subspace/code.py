"""Features as a card holds them: for each region a 16-bit scale, then one byte a component."""

from collections.abc import Sequence

import numpy as np

from digitgate.biometrics.arrays import Floats
from digitgate.biometrics.subspace.matching import lengthened
from digitgate.biometrics.subspace.regions import SHAPES

SCALE = np.dtype("<f2")
SCALE_BYTES = len(SHAPES) * SCALE.itemsize


def code_bytes(components: int) -> int:
    return SCALE_BYTES + len(SHAPES) * components


def packed(features: Floats) -> bytes:
    """One scan's features, by region and component."""
    peaks = np.abs(features).max(axis=1, keepdims=True)
    steps = np.nan_to_num(np.rint(127 * features / peaks))
    return bytes(peaks.astype(SCALE).tobytes() + steps.astype(np.int8).tobytes())


def unpacked(codes: Sequence[bytes]) -> Floats:
    """By region, code and component."""
    rows = np.frombuffer(b"".join(codes), np.int8).reshape(len(codes), -1)
    scales = rows[:, :SCALE_BYTES].view(SCALE).astype(np.float32) / 127
    features = rows[:, SCALE_BYTES:].reshape(len(codes), len(SHAPES), -1) * scales[..., None]
    return lengthened(features.swapaxes(0, 1))
