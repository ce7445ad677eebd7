"""A picture of what recognition made of a scan."""

from contextlib import suppress
from dataclasses import dataclass

import cv2
import numpy as np

from digitgate import Model, Retry
from digitgate.biometrics.arrays import Array, Grey
from digitgate.biometrics.crease.strips import Strips, cut_strips
from digitgate.biometrics.hand import Hand
from digitgate.biometrics.locator import locate_in
from digitgate.biometrics.pyramid import Pyramid
from digitgate.biometrics.retry import Reason

SIDE = 960  # pixels along the scan, as drawn
OUTLINE, REGION, TIP, VALLEY, TEXT = (90, 220, 90), (0, 210, 255), (60, 60, 255), (255, 170, 40), (255, 255, 255)


@dataclass(frozen=True)
class Findings:
    hand: Hand | None
    strips: Strips | None
    retry: Reason | None


def examine(scan: Grey) -> Findings:
    hand = strips = None
    with suppress(Retry):
        pyramid = Pyramid(scan)
        hand = locate_in(pyramid)
        strips = cut_strips(pyramid, hand)
    try:
        Model.load().encode(scan)
    except Retry as retry:
        return Findings(hand, strips, retry.reason)
    return Findings(hand, strips, None)


def picture(scan: Grey, findings: Findings) -> bytes:
    """A PNG: the marked scan, the unrolled fingers beside it, and the verdict below."""
    scale = SIDE / max(scan.shape)
    size = max(1, round(scan.shape[1] * scale)), max(1, round(scan.shape[0] * scale))
    canvas = cv2.cvtColor(cv2.resize(scan, size, interpolation=cv2.INTER_AREA), cv2.COLOR_GRAY2BGR)
    if findings.hand and findings.strips:
        _mark(canvas, scale, findings.hand, findings.strips)
        canvas = np.hstack([canvas, _unrolled(findings.strips, len(canvas))])
    canvas = np.pad(canvas, ((0, 40), (0, max(0, SIDE - canvas.shape[1])), (0, 0)))
    verdict = findings.retry.advice if findings.retry else "A usable scan."
    cv2.putText(canvas, verdict, (10, len(canvas) - 14), cv2.FONT_HERSHEY_SIMPLEX, 0.6, TEXT, 1, cv2.LINE_AA)
    return cv2.imencode(".png", canvas)[1].tobytes()


def _mark(canvas: Array, scale: float, hand: Hand, strips: Strips) -> None:
    def line(points: Array, colour: tuple[int, int, int]) -> None:
        cv2.polylines(canvas, [np.rint(points * scale).astype(np.int32)], True, colour, 1, cv2.LINE_AA)

    def dot(point: Array, colour: tuple[int, int, int]) -> None:
        cv2.circle(canvas, np.rint(point * scale).astype(int).tolist(), 5, colour, -1, cv2.LINE_AA)

    line(hand.outline, OUTLINE)
    for finger, region in zip(hand.fingers, strips.level.to_scan(np.stack([strips.x, strips.y], -1)), strict=True):
        line(np.concatenate([region[:, 0], region[::-1, -1]]), REGION)
        line(np.array([finger.tip, finger.base]), TIP)
        dot(finger.tip, TIP)
    for valley in hand.valleys:
        dot(valley, VALLEY)


def _unrolled(strips: Strips, height: int) -> Array:
    grey = np.hstack(list(np.pad(strips.grey, ((0, 0), (0, 0), (2, 0))))).astype(np.uint8)
    size = round(grey.shape[1] * height / len(grey)), height
    return cv2.cvtColor(cv2.resize(grey, size, interpolation=cv2.INTER_CUBIC), cv2.COLOR_GRAY2BGR)
