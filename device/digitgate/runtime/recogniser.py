"""The models that a door runs, and the verdict on one scan."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress

import numpy as np

from digitgate.access.reports import Refusal
from digitgate.biometrics.arrays import Grey
from digitgate.biometrics.gallery import Gallery
from digitgate.biometrics.method import BUILT_IN
from digitgate.biometrics.model import Model, Probe
from digitgate.biometrics.retry import Retry
from digitgate.biometrics.template import TemplateError, pipeline_of
from digitgate.errors import DigitgateError
from digitgate.update import Activation

Models = dict[str, Model]  # by the name that an `Activation` uses; the active one first


class Denied(Exception):
    def __init__(self, reason: Refusal, detail: str = "") -> None:
        self.reason, self.detail = reason, detail


def self_test(model: Model) -> Model:
    with suppress(Retry):
        model.encode(np.zeros((240, 240), np.uint8))
        raise DigitgateError(f"the model {model.name} failed its self-test: it takes an empty scan for a hand")
    return model


class Recogniser:
    """One thread changes it, while another asks for verdicts."""

    def __init__(self) -> None:
        self.models: Models = {}
        self.searchable = False
        self._tested: Models = {}
        self._pipelines: dict[str, Model] = {}
        self._galleries: dict[str, tuple[Model, Gallery[Probe]]] = {}
        self._members: dict[str, tuple[int, int]] = {}  # by holder: the count and the hash of their templates

    def prepare(self, activation: Activation, file_named: Callable[[str], bytes | None]) -> Models:
        """Load and test what an activation needs, without changing anything."""

        def load(name: str) -> Model:
            if name in BUILT_IN:
                return Model.load(name)
            file = file_named(name)
            if file is None:
                raise DigitgateError(f"this door lacks the model {name[:12]}: push the whole roster")
            return Model.from_bytes(file)

        known = self._tested | self.models
        self._tested = {
            name: known.get(name) or self_test(load(name)) for name in (activation.active, *activation.kept)
        }
        return self._tested

    def activate(self, models: Models) -> bool:
        """Whether the galleries were emptied, and need everyone again."""
        if list(models.items()) == list(self.models.items()):
            return False
        self.models, self.searchable = models, False
        self._pipelines = {model.pipeline: model for model in reversed(models.values())}
        self._galleries, self._members = {}, {}
        return True

    def enlist(self, holder: str, templates: tuple[bytes, ...]) -> None:
        """Set the templates by which a holder is found without a card. None takes them out."""
        count, known = self._members.get(holder, (0, hash(())))
        if known == hash(templates):
            return
        for _, gallery in self._galleries.values():
            for number in range(count):
                gallery.remove(f"{holder}/{number}")
        self._members.pop(holder, None)
        for number, template in enumerate(templates):
            self._members[holder] = len(templates), hash(templates)
            with suppress(TemplateError, KeyError):  # made by a model that this door does not run
                self._gallery(pipeline_of(template)).add(f"{holder}/{number}", template)

    def enlist_only(self, people: Iterable[tuple[str, tuple[bytes, ...]]]) -> None:
        gone = set(self._members)
        for holder, templates in people:
            gone.discard(holder)
            self.enlist(holder, templates)
        for holder in gone:
            self.enlist(holder, ())
        self.searchable = True

    def verify(self, scan: Grey, templates: tuple[bytes, ...]) -> None:
        """Returns only if one of the holder's templates matches. Raises `Denied` or `Retry`."""
        if not templates:
            raise Denied(Refusal.NO_TEMPLATE)
        pipelines, usable = self._pipelines, defaultdict(list)
        for template in templates:
            if (pipeline := pipeline_of(template)) in pipelines:
                usable[pipeline].append(template)
        if not usable:
            raise Denied(Refusal.MODEL_MISSING, f"the template needs pipeline {pipeline}")
        for pipeline, own in usable.items():
            model = pipelines[pipeline]
            probe = model.encode(scan)
            if any(model.verify(template, probe).accepted for template in own):
                return
        raise Denied(Refusal.NO_MATCH)

    def identify(self, scan: Grey) -> str:
        """The one holder who matches. Raises `Denied` or `Retry`."""
        if not self.searchable:
            raise Denied(Refusal.FAULT, "the stored templates are not loaded yet")
        galleries = [(model, gallery) for model, gallery in self._galleries.values() if len(gallery)]
        if not galleries:
            raise Denied(Refusal.NO_TEMPLATE, "nobody is enrolled to enter by fingers alone")
        found = [gallery.identify(model.encode(scan)) for model, gallery in galleries]
        names = {name for match in found if match.accepted or match.ambiguous for name in (match.name, match.rival)}
        holders = {name.partition("/")[0] for name in names if name}
        if len(holders) > 1 or any(match.ambiguous for match in found):
            raise Denied(Refusal.AMBIGUOUS, f"it matches {' and '.join(sorted(holders))}")
        if not holders:
            raise Denied(Refusal.NO_MATCH)
        return holders.pop()

    def _gallery(self, pipeline: str) -> Gallery[Probe]:
        if pipeline not in self._galleries:
            model = self._pipelines[pipeline]
            self._galleries = {**self._galleries, pipeline: (model, model.gallery({}))}
        return self._galleries[pipeline][1]
