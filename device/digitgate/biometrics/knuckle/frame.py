"""A camera's crop, brought to the one size that the knuckle methods work in."""

import cv2
import numpy as np

from digitgate.biometrics.arrays import Grey

ROWS, COLUMNS = 110, 220


def standard_frame(crop: Grey) -> Grey:
    """The finger is taken to run along the crop's longer side."""
    upright = crop.shape[0] > crop.shape[1]
    size = (ROWS, COLUMNS) if upright else (COLUMNS, ROWS)
    shrinking = min(crop.shape) >= ROWS and max(crop.shape) >= COLUMNS
    frame = cv2.resize(crop, size, interpolation=cv2.INTER_AREA if shrinking else cv2.INTER_CUBIC)
    return np.ascontiguousarray(np.rot90(frame) if upright else frame, np.uint8)
