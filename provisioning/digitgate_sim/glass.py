"""What lies on a virtual scanner, and what its sensor makes of it."""

import threading
import time
from collections import deque

import numpy as np
from numpy.typing import NDArray

Grey = NDArray[np.uint8]
EMPTY: Grey = np.full((600, 450), 12, np.uint8)  # under a hood, nothing sends the lamp's light back


class Glass:
    def __init__(self) -> None:
        self.scans_started = 0
        self.scans = 0
        self.scan_ended = 0.0  # on the monotonic clock
        self._turn = threading.Lock()
        self._images = deque([EMPTY])
        self._last: Grey | None = None

    def lay(self, image: Grey, *later: Grey) -> None:
        """Each scan sees the next image, and the last one stays."""
        with self._turn:
            self._images = deque([image, *later])

    def clear(self) -> None:
        self.lay(EMPTY)

    def _expose(self, frozen: bool) -> Grey:
        with self._turn:
            self.scans_started += 1
            if not frozen or self._last is None:
                self._last = (self._images.popleft() if len(self._images) > 1 else self._images[0]).copy()
                # A sensor's noise never repeats. Here it is the scan's number, in the lowest bits of the first pixels.
                corner = self._last[0, :32]
                corner ^= (self.scans_started >> np.arange(len(corner)) & 1).astype(np.uint8)
            return self._last

    def _finish(self) -> None:
        self.scan_ended = time.monotonic()
        self.scans += 1
