"""What the locator finds. Points are (x, y) in the scan's own pixels, with y downward."""

from dataclasses import dataclass

import numpy as np

from digitgate.biometrics.arrays import Array


@dataclass(frozen=True, eq=False)
class Finger:
    tip: Array
    """Where the finger's axis leaves the outline."""
    axis: Array
    """A unit vector from the tip toward the palm."""
    length: float
    """From the tip to the level of the valleys beside the finger."""
    width: float

    @property
    def across(self) -> Array:
        """A unit vector to the right, when the finger points up."""
        return np.array([self.axis[1], -self.axis[0]])

    @property
    def base(self) -> Array:
        return np.asarray(self.tip + self.length * self.axis)


@dataclass(frozen=True, eq=False)
class Hand:
    outline: Array
    fingers: tuple[Finger, ...]
    """Four, from left to right when they point up. A mirrored hand is another hand."""
    valleys: Array
    """The three points between them."""
    on_white: bool = False
    """Whether the hand is darker than what lies behind it."""
