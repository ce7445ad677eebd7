"""Names for the arrays that pass between stages."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

MAX_PIXELS = 100_000_000

Grey = NDArray[np.uint8]
"""An image: rows by columns, 0 for black."""

Floats = NDArray[np.float32]

Array = NDArray[Any]
"""Whatever OpenCV returns, whose stubs do not follow the element type."""
