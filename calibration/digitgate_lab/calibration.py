"""Training a model on some people, and setting its threshold on the others."""

import math
from collections.abc import Collection
from functools import partial

import numpy as np

from digitgate.biometrics.manifest import Evidence, Manifest
from digitgate.biometrics.method import BUILT_IN
from digitgate.biometrics.model import Model, Probe
from digitgate.errors import DigitgateError
from digitgate_lab import thresholds
from digitgate_lab.dataset import Dataset
from digitgate_lab.rates import Rate
from digitgate_lab.subspace import training as subspace
from digitgate_lab.subspace.fitting import FEWEST_PEOPLE
from digitgate_lab.summary import Summary
from digitgate_lab.trials import Acquired, Trials, acquire, compare, look_alikes

SVM = "dct-lbp-svm"  # admits only those it was trained on, so its file is trained again, on everybody
MOST_ENROLLED = 6  # scans in one template


def calibrate(
    dataset: Dataset,
    method: str,
    rate: float,
    seed: int,
    recipe: subspace.Recipe | None = None,
    fusion: str | None = None,
) -> tuple[Model, Summary]:
    """`recipe` is for pca, mdf and rd-lda, and `fusion` for dct-lbp-svm."""
    train = partial(_train, method, recipe or subspace.Recipe(), fusion)
    trained = [] if method in BUILT_IN else _people_to_train(dataset, method, seed)
    model = train(dataset.only(trained))
    encoded = acquire(dataset, model.encode)
    absent = {scan.subject for scan in encoded.taken} - set(trained)
    if len(absent) < (fewest := FEWEST_PEOPLE if trained else 2):
        raise encoded.shortage(f"a threshold for {method} needs {fewest} outside training, not {len(absent)}")

    attempts = _attempts(model, encoded, dataset, absent)
    unseen = [trials.among(absent, absent) for trials in attempts]
    groups = unseen + [trials.among(absent, trained) for trials in attempts if trained]
    shown = len(absent) >= thresholds.people_needed(rate)
    threshold = max(thresholds.lowest_shown(trials, rate) for trials in groups)
    rise = model.manifest.rise_per_decade
    if method != SVM:  # which scores most strangers 0, and so has no tail to measure
        rise = max(rise, *map(thresholds.rise_per_decade, unseen))
        if not shown:
            threshold = max(threshold, *(thresholds.extrapolated(trials, rate) for trials in unseen))
    if method == SVM or (method in BUILT_IN and not shown):
        threshold = max(threshold, _own_threshold(model.manifest, rate))
    weakest = max(groups, key=lambda trials: thresholds.bound_shown(trials, threshold))
    evidence = Evidence(
        pairs=weakest.pairs_of_people,
        errors=weakest.false_accepts(threshold).count,
        people=len(absent),
        bound=thresholds.bound_shown(weakest, threshold),
        extrapolated=not shown,
    )

    learned = dataset if method == SVM else dataset.only(trained)
    calibrated = (train(learned) if method == SVM else model).with_manifest(
        name=f"site-{method}",
        threshold=threshold,
        false_accept_rate=rate,
        rise_per_decade=rise,
        evidence=evidence,
        trained_on=tuple(sorted(scan.digest for scan in learned.scans)),
    )
    returning = [scan.subject for own in dataset.only(absent).people.values() for scan in own[1:]]
    granted = int((unseen[0].genuine >= np.float64(threshold)).sum())
    return calibrated, Summary(
        method=method,
        threshold=threshold,
        threshold_unchanged=threshold == model.threshold,
        false_accept_rate=rate,
        evidence=evidence,
        people_trained=len(learned.people),
        people_needed=thresholds.people_needed(rate) * (2 if trained else 1),
        false_rejects=None if method == SVM else Rate(len(returning) - granted, len(returning), len(set(returning))),
        template_bytes=len(model.enrol([next(iter(encoded.taken.values()))])),
        notes=[*dataset.notes, *encoded.notes, *look_alikes(attempts[0])],
    )


def _people_to_train(dataset: Dataset, method: str, seed: int) -> list[str]:
    """A random half. People with one scan teach a discriminant nothing, so they are the first to be held out."""
    people = dataset.people
    returning = [subject for subject, own in people.items() if len(own) > 1]
    if len(people) < 2 * FEWEST_PEOPLE or len(returning) < FEWEST_PEOPLE:
        raise DigitgateError(
            f"too few people for {method}: it needs {2 * FEWEST_PEOPLE}, and {FEWEST_PEOPLE} of them with two scans or "
            f"more. {dataset.folder} has {len(people)}, and {len(returning)}. The built-in models need no training"
        )
    return [returning[place] for place in np.random.default_rng(seed).permutation(len(returning))[: len(people) // 2]]


def _train(method: str, recipe: subspace.Recipe, fusion: str | None, dataset: Dataset) -> Model:
    if method in BUILT_IN:
        return Model.load(method)
    if method == SVM:
        from digitgate_lab.knuckle.training import train  # scikit-learn takes a second to load

        return train(dataset, fusion)
    return subspace.train(dataset, method, recipe)


def _attempts(model: Model, encoded: Acquired[Probe], dataset: Dataset, absent: Collection[str]) -> list[Trials]:
    """The absent people's scans against everybody, enrolled from one scan and from several."""
    people = encoded.by_person(dataset.scans)
    probes = [scan for scan in encoded.taken if scan.subject in absent]
    return [compare(model, encoded, [own[:count] for own in people], probes) for count in (1, MOST_ENROLLED)]


def _own_threshold(manifest: Manifest, rate: float) -> float:
    """The method's own was set on more people, and worse scans, than a small site has. Only proof may lower it."""
    return manifest.threshold + manifest.rise_per_decade * math.log10(max(manifest.false_accept_rate / rate, 1))
