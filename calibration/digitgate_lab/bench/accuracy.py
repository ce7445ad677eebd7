"""Where the default model's threshold comes from, and what it costs holders. Needs the research images."""

import math
from collections.abc import Iterator
from functools import partial

import cv2
import numpy as np

from digitgate import Model
from digitgate.biometrics.arrays import Array, Grey
from digitgate_lab.bench.figure import Figure
from digitgate_lab.dataset import Scan
from digitgate_lab.listing import grouped
from digitgate_lab.progress import in_parallel
from digitgate_lab.research import LABELLED, Taken, own_pairs, research_scans, take, taken
from digitgate_sim.wear import BEARABLE, HOPELESS, worn

TAIL = 1e-3  # the share of strangers' scores that the exponential is fitted to
COEP_DPI = 145


def measure() -> Iterator[Figure]:
    model = Model.load()
    scans = {name: research_scans(name) for name in (*LABELLED, "flatbed")}
    if not scans["coep"]:
        return
    sets = {name: taken(model, own) for name, own in scans.items()}
    mirrored = {name: taken(model, own, lambda image: image[:, ::-1].copy()) for name, own in scans.items()}
    yield from _threshold(model, [(name, scan) for name in scans for scan in sets[name] + mirrored[name]])
    for name in LABELLED:
        yield from _search_costs(model, name, sets[name])
    for dpi in (COEP_DPI, 100, 75, 60):
        coarse = taken(model, scans["coep"], partial(_at, dpi))
        scores = _own_scores(model, coarse)
        yield Figure(f"`coep` at {dpi} dpi: holders' median score ({len(coarse)} usable scans)", np.median(scores), "")
        yield Figure(f"`coep` at {dpi} dpi: their lowest", scores.min(), "")
    yield from _wear(model, [own for own in grouped(scans["coep"], lambda scan: scan.subject) if own[1:]][2::3])


def _threshold(model: Model, scans: list[tuple[str, Taken]]) -> Iterator[Figure]:
    """A person's two hands are no strangers, and nor may be two of the unlabelled flatbed scans."""
    people = [name if name == "flatbed" else name + scan.hand.partition("-")[0] for name, scan in scans]

    def against_earlier(place: int) -> Array:
        others = [scans[n][1].template for n in range(place) if people[n] != people[place]]
        return model.scores(others, scans[place][1].probe)

    scores = np.sort(np.concatenate(in_parallel(against_earlier, range(len(scans)), "Comparing strangers")))
    tail = scores[-round(TAIL * len(scores)) :]
    per_decade = float((tail - tail[0]).mean()) * math.log(10)
    fitted = tail[0] + per_decade * math.log10(TAIL / model.manifest.false_accept_rate)
    yield Figure(f"highest score of {len(scores):,} pairs of strangers", scores[-1], "", at_most=model.threshold)
    yield Figure("fitted score of one pair in a million", fitted, "", at_most=model.threshold)
    yield Figure("fitted rise for a tenth as many", per_decade, "", at_most=model.manifest.rise_per_decade)


def _search_costs(model: Model, name: str, scans: list[Taken]) -> Iterator[Figure]:
    once = _own_scores(model, scans)
    twice = [
        model.verify(model.enrol([first.probe, second.probe]), later.probe).score
        for first, second, *rest in (own for own in grouped(scans, lambda scan: scan.hand) if own[2:])
        for later in rest
    ]
    for people in (100, 1000, 10_000, 100_000):
        threshold = model.manifest.search_threshold(people)
        denied = f"`{name}` holders denied among {people:,}"
        yield Figure(f"{denied}, enrolled from one scan", 100 * np.mean(once < threshold), "%")
        yield Figure(f"{denied}, from two", 100 * np.mean(np.array(twice) < threshold), "%")


def _wear(model: Model, people: list[list[Scan]]) -> Iterator[Figure]:
    clean = taken(model, [own[0] for own in people])
    granted, denied, false_accepts = {}, {}, 0
    for kind in BEARABLE | HOPELESS:
        attempts = in_parallel(partial(_worn, model, kind, people), range(len(people)), kind)
        judged = [attempt for attempt in attempts if attempt]
        accepted = [
            enrolled.hand == attempt.hand
            for attempt in judged
            for enrolled in clean + judged
            if enrolled is not attempt and model.verify(enrolled.template, attempt.probe).accepted
        ]
        granted[kind], denied[kind] = sum(accepted), len(judged) - sum(accepted)
        false_accepts += accepted.count(False)
    share, worst = 100 / len(people), min(BEARABLE, key=granted.__getitem__)
    yield Figure(f"strangers admitted under {len(granted)} kinds of wear", false_accepts, "", at_most=0)
    yield Figure(f"of {len(people)} holders, granted in the worst bearable kind ({worst})", share * granted[worst], "%")
    for kind in filter(denied.__getitem__, denied):
        yield Figure(f"denied and not asked again: {kind}", share * denied[kind], "%")


def _worn(model: Model, kind: str, people: list[list[Scan]], number: int) -> Taken | None:
    scan = people[number][-1]
    return take(model, scan.subject, worn(scan.image(), kind, number))


def _own_scores(model: Model, scans: list[Taken]) -> Array:
    return np.array([model.verify(first.template, second.probe).score for first, second in own_pairs(scans)])


def _at(dpi: int, image: Grey) -> Grey:
    scale = dpi / COEP_DPI
    return np.asarray(cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA), np.uint8)
