"""From a scan to four strips of skin that are fit to judge."""

from dataclasses import dataclass

from digitgate.biometrics.arrays import Floats, Grey
from digitgate.biometrics.crease.bands import without_bands
from digitgate.biometrics.crease.features import detail_of
from digitgate.biometrics.crease.quality import check_quality
from digitgate.biometrics.crease.strips import Strips, cut_strips
from digitgate.biometrics.hand import Hand
from digitgate.biometrics.locator import locate_in
from digitgate.biometrics.pyramid import Pyramid


@dataclass(frozen=True, eq=False)
class Skin:
    pyramid: Pyramid
    hand: Hand
    strips: Strips
    detail: Floats
    banded: bool
    """Whether the scan has bands, which `detail` is rid of."""


def read_skin(scan: Grey) -> Skin:
    """Raises Retry."""
    pyramid = Pyramid(scan)
    hand = locate_in(pyramid)
    strips = cut_strips(pyramid, hand)
    raw = detail_of(strips.grey)
    detail = without_bands(raw, strips)
    check_quality(hand, strips, detail)
    return Skin(pyramid, hand, strips, detail, banded=detail is not raw)
