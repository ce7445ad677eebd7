"""Curves as PNG images."""

import io
from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from scipy.special import ndtri

from digitgate_lab.curves import ErrorCurve, Histogram

LOWEST = 0.001  # percent; a logarithmic axis has no place for zero
DET_TICKS = np.array([0.001, 0.01, 0.1, 1, 5, 20, 50])
LINES = ("-", "--", "-.", ":")  # so that curves differ without colour too


def errors_against_threshold(curves: Mapping[str, ErrorCurve], threshold: float | None) -> bytes:
    axes = _axes("Threshold", "Errors (%)")
    for number, (name, curve) in enumerate(curves.items()):
        if number == 0 or threshold is None:  # one model's curves all share their strangers
            axes.plot(curve.thresholds, curve.false_accepts, f"C{number}--", label=f"FAR: {name}")
        axes.plot(curve.thresholds, curve.false_rejects, f"C{number}-", label=f"FRR: {name}")
    axes.set_yscale("symlog", linthresh=0.01, linscale=0.4)
    axes.set_ylim(-0.001, 130)
    axes.yaxis.set_major_formatter("{x:g}")
    _mark(axes, threshold)
    return _png(axes)


def detection_errors(curves: Mapping[str, ErrorCurve]) -> bytes:
    axes = _axes("False accepts (%)", "False rejects (%)")
    for (name, curve), line in zip(curves.items(), LINES, strict=False):
        accepts, rejects = (
            ndtri(np.clip(rates, LOWEST, 99) / 100) for rates in (curve.false_accepts, curve.false_rejects)
        )
        axes.plot(accepts, rejects, line, label=name)
    places, labels = ndtri(DET_TICKS / 100), [f"≤{LOWEST:g}", *(f"{tick:g}" for tick in DET_TICKS[1:])]
    axes.set_xticks(places, labels)
    axes.set_yticks(places, labels)
    axes.set(xlim=(places[0] - 0.1, places[-1]), ylim=(places[0] - 0.1, places[-1]))
    return _png(axes)


def cumulative_matches(curves: Mapping[str, list[float]]) -> bytes:
    axes = _axes("Rank", "Holders found within that rank (%)")
    for (name, found), line in zip(curves.items(), LINES, strict=False):
        axes.plot(range(1, len(found) + 1), found, line, marker=".", label=name)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set_ylim(min(99, *(found[0] for found in curves.values())) - 0.2, 100.1)
    return _png(axes)


def score_histogram(histogram: Histogram, threshold: float) -> bytes:
    axes = _axes("Score", "Pairs")
    axes.stairs(histogram.impostor, histogram.edges, fill=True, alpha=0.6, color="C1", label="Strangers")
    axes.stairs(histogram.genuine, histogram.edges, fill=True, alpha=0.6, color="C0", label="Holders")
    axes.set_yscale("log")
    axes.set_ylim(bottom=0.5)
    _mark(axes, threshold)
    return _png(axes)


def _axes(across: str, up: str) -> Axes:
    axes = Figure(figsize=(5.6, 4.4), layout="constrained").add_subplot(xlabel=across, ylabel=up)
    axes.grid(alpha=0.3)
    return axes


def _mark(axes: Axes, threshold: float | None) -> None:
    if threshold is not None:
        axes.axvline(threshold, color="black", linewidth=1, label="The model's threshold")


def _png(axes: Axes) -> bytes:
    figure = axes.get_figure(root=True)
    assert figure is not None
    figure.legend(loc="outside lower center", ncols=2, frameon=False, fontsize="small")
    figure.savefig(drawn := io.BytesIO(), format="png", dpi=160, metadata={"Software": None})
    return drawn.getvalue()
