"""One code from several scans: each is laid over the most typical, and they vote on every sign."""

from collections.abc import Sequence

import numpy as np

from digitgate.biometrics.arrays import Floats
from digitgate.biometrics.crease import code, matcher
from digitgate.biometrics.crease.code import BLOCK_ROWS, BLOCKS, CODE_SHAPE, Creases
from digitgate.biometrics.crease.matcher import ROLL, SLIDE

MOST_CANDIDATES = 8  # for the most typical scan, so that the work grows in step with the scans
SAME_HAND = 0.09  # a scan that scores less has nothing to add; fixed, as no threshold may shape a template


def merged(probes: Sequence[Creases]) -> bytes:
    singles = [_packed(probe.responses[:, ::2, ::2], probe) for probe in probes[:MOST_CANDIDATES]]
    if len(probes) == 1:
        return singles[0]
    scores = np.array([matcher.scores(singles, probe) for probe in probes])
    np.fill_diagonal(scores, 0)
    typical = int(scores.sum(0).argmax()) if len(probes) > 2 else 0
    signs = code.signs_of([singles[typical]])
    votes = probes[typical].responses[:, ::2, ::2].copy()
    for probe, score in zip(probes, scores[:, typical], strict=True):
        if score >= SAME_HAND:
            votes += _aligned(probe, signs)
    return _packed(votes, probes[typical])


def _packed(responses: Floats, probe: Creases) -> bytes:
    return code.pack(responses, probe.places[:, SLIDE, ROLL], probe.side)


def _aligned(probe: Creases, signs: Floats) -> Floats:
    """The probe's responses at a code's samples, by walking each finger's best path back from its last block."""
    views = matcher.views_of(probe.responses)
    totals = matcher.best_totals(matcher.block_scores(signs, matcher.windows_of(views)))[..., 0]
    slides, rolls = np.indices(totals.shape[1:3])
    aligned = np.empty((*CODE_SHAPE[:2], matcher.ROW), np.float32)
    for finger, paths in enumerate(np.moveaxis(totals, -1, 0)):
        slide, roll, shear = np.unravel_index(paths[-1].argmax(), paths.shape[1:])
        for block in reversed(range(BLOCKS)):
            steps = np.abs([slides - slide, rolls - roll])
            reachable = np.where(
                steps.max(0) <= 1, paths[block, ..., shear] - matcher.STEP_COST * steps.sum(0), -np.inf
            )
            slide, roll = np.unravel_index(reachable.argmax(), reachable.shape)
            rows = block * BLOCK_ROWS + np.arange(BLOCK_ROWS)
            aligned[finger, rows] = views[finger, roll, shear, rows + slide]
    return aligned.reshape(CODE_SHAPE) * matcher.SAMPLES
