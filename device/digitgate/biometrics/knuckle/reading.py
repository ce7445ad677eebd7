"""A reading of the knuckle paper: the choices that it leaves open."""

from msgspec import Struct

from digitgate.biometrics.arrays import Floats, Grey
from digitgate.biometrics.knuckle.descriptors import REACH, block_dct, evenly_lit, lbp_histogram
from digitgate.biometrics.knuckle.pairwise import Kernel


class Reading(Struct, frozen=True, forbid_unknown_fields=True):
    """The defaults are the recipe as printed."""

    kernel: Kernel = Kernel()
    even_light: bool = False
    aligned: bool = False

    def describe(self, frame: Grey) -> tuple[Floats, Floats]:
        """DCT and LBP features, each with a row for every shift."""
        dct = block_dct(evenly_lit(frame) if self.even_light else frame, REACH if self.aligned else (0, 0))
        return dct, lbp_histogram(frame)[None]
