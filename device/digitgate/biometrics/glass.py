"""Whether empty glass needs a wipe."""

import cv2
import numpy as np

from digitgate.biometrics.arrays import Grey
from digitgate.biometrics.pyramid import Pyramid
from digitgate.biometrics.retry import Retry

SIDE = 320  # pixels, at least, along the image that is judged
MARK = 10  # grey levels away from the surroundings
MARKED_SHARE = 0.01


def is_dirty(scan: Grey) -> bool:
    """Smudges, dust and things left behind count. Daylight, lamp bands and the scanner's frame do not."""
    try:
        image = Pyramid(scan).showing(max(scan.shape), SIDE).image
    except Retry:
        return False
    surroundings = cv2.medianBlur(image, 2 * (max(image.shape) // 12) + 1)
    marks = cv2.blur(image, (3, 3)).astype(np.float32) - surroundings
    for lines in (0, 1):
        marks -= np.median(marks, lines, keepdims=True)
    return bool((np.abs(marks) > MARK).mean() > MARKED_SHARE)
