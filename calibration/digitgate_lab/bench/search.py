"""Finding one person among 100,000, in a crowd made by recombining the fingers of other people."""

import time
from collections.abc import Iterator
from statistics import median

import numpy as np

from digitgate import Model
from digitgate.biometrics.crease.code import BODY
from digitgate.biometrics.crease.strips import FINGERS
from digitgate.biometrics.template import unwrap, wrap
from digitgate_lab.bench.figure import Figure
from digitgate_lab.research import LABELLED, Taken, own_pairs, research_scans, take, taken
from digitgate_sim.hands import draw_hand

CROWD = 100_000


def measure() -> Iterator[Figure]:
    model = Model.load()
    real = [scan for name in LABELLED for scan in taken(model, research_scans(name))]
    scans = real or [scan for n in range(120) if (scan := take(model, str(n // 3), draw_hand(n // 3, n % 3)))]
    people = sorted({_person(scan) for scan in scans})
    found, admitted, searches, additions = [], [], [], []
    for half in set(people[::2]), set(people[1::2]):
        holders = [scan for scan in scans if _person(scan) in half]
        gallery = model.gallery(_recombined(model, [scan for scan in scans if _person(scan) not in half]))
        admitted += [match.accepted or match.ambiguous for match in (gallery.identify(scan.probe) for scan in holders)]
        for enrolled, returning in own_pairs(holders):
            began = time.perf_counter()
            gallery.add("holder", enrolled.template)
            added = time.perf_counter()
            match = gallery.identify(returning.probe)
            searches.append(time.perf_counter() - added)
            additions.append(added - began)
            if model.verify(enrolled.template, returning.probe).score >= gallery.threshold:
                found.append("holder" in (match.name, match.rival))
    crowd = f"{CROWD:,} people of {'real' if real else 'drawn'} fingers"
    yield Figure(f"`identify` among {crowd}", 1000 * median(searches), "ms")
    yield Figure("replacing one of them", 1000 * median(additions), "ms")
    lost = 100 * found.count(False) / len(found)
    yield Figure(f"lost by the shortlist, of {len(found):,} that a full search finds", lost, "%", at_most=0.1)
    yield Figure(f"strangers who matched anyone, of {len(admitted)}", sum(admitted), "", at_most=0)


def _person(scan: Taken) -> str:
    return scan.hand.partition("-")[0]


def _recombined(model: Model, donors: list[Taken]) -> dict[str, bytes]:
    codes = np.frombuffer(b"".join(unwrap(model.pipeline, donor.template) for donor in donors), BODY)
    choices = np.random.default_rng(0).integers(len(codes), size=(CROWD - 1, FINGERS))
    crowd = codes[choices[:, 0]]
    crowd["signs"] = codes["signs"].reshape(len(codes), FINGERS, -1)[choices, range(FINGERS)].reshape(len(crowd), -1)
    return {str(number): wrap(model.pipeline, code.tobytes()) for number, code in enumerate(crowd)}
