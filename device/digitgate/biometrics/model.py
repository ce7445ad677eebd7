"""A recognition model: encode a scan, enrol, verify, search."""

import hashlib
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from digitgate.biometrics import modelfile
from digitgate.biometrics.arrays import MAX_PIXELS, Floats, Grey
from digitgate.biometrics.gallery import Gallery
from digitgate.biometrics.manifest import Parts
from digitgate.biometrics.method import BUILT_IN, ModelError, built_in_parts, method_class
from digitgate.biometrics.template import PIPELINE_BYTES, TemplateError, unwrap, wrap
from digitgate.errors import DigitgateError
from digitgate.files import read_limited, write_whole


@dataclass(frozen=True, eq=False)
class Probe:
    pipeline: str
    features: Any = field(repr=False)


@dataclass(frozen=True)
class Match:
    score: float
    accepted: bool


class Model:
    """Safe to share between threads."""

    def __init__(self, parts: Parts) -> None:
        self.parts = parts
        self.manifest = parts.manifest
        self.name = parts.manifest.name
        self.method = parts.manifest.method
        self.threshold = parts.manifest.threshold
        if not math.isfinite(self.threshold + parts.manifest.rise_per_decade):
            raise ModelError(f"the model {self.name!r} has no finite threshold: calibrate it again")
        self.pipeline = _pipeline_id(parts)
        self._method = method_class(self.method)(parts)

    @classmethod
    def load(cls, source: str | Path = "crease") -> "Model":
        """A built-in model by its name, or a model file."""
        if isinstance(source, str) and source in BUILT_IN:
            return cls(built_in_parts(source))
        if not Path(source).exists():
            raise ModelError(f"{source} is neither a model file nor a built-in model ({', '.join(BUILT_IN)})")
        return cls.from_bytes(read_limited(Path(source), modelfile.MAX_BYTES), str(source))

    @classmethod
    def from_bytes(cls, content: bytes, origin: str = "the file") -> "Model":
        try:
            parts, pipeline = modelfile.unpack(content)
            if _pipeline_id(parts) != pipeline:
                raise ValueError("it was altered, or made for another version of its method")
            return cls(parts)
        except (ValueError, KeyError, TypeError, msgspec.ValidationError) as error:
            raise ModelError(f"{origin} is not a usable model ({error}): copy it again, or calibrate anew") from error

    def to_bytes(self) -> bytes:
        return modelfile.pack(self.parts, self.pipeline)

    def save(self, path: str | Path) -> None:
        write_whole(Path(path), self.to_bytes(), 0o644)

    def with_manifest(self, **changes: Any) -> "Model":
        """A copy with another name, threshold, evidence or scoring, which reads the same templates."""
        return Model(replace(self.parts, manifest=msgspec.structs.replace(self.manifest, **changes)))

    def encode(self, image: Grey) -> Probe:
        """Raises Retry for a scan too poor to judge."""
        if not isinstance(image, np.ndarray) or image.ndim != 2 or image.dtype != np.uint8:
            raise DigitgateError("a scan must be a 2-D uint8 array: digitgate.images.read_scan reads a file as one")
        if image.size > MAX_PIXELS:
            raise DigitgateError(f"the scan is over {MAX_PIXELS // 10**6} megapixels: scan at a lower resolution")
        return Probe(self.pipeline, self._method.encode(image))

    def enrol(self, probes: Sequence[Probe]) -> bytes:
        if not probes:
            raise DigitgateError("enrolment needs at least one scan")
        return wrap(self.pipeline, self._method.enrol([self._features(probe) for probe in probes]))

    def verify(self, template: bytes, probe: Probe) -> Match:
        score = float(self.scores([template], probe)[0])
        return Match(score, score >= self.threshold)

    def scores(self, templates: Sequence[bytes], probe: Probe) -> Floats:
        """What `verify` would score for each template, in one pass."""
        return self._scores([self._body(template) for template in templates], self._features(probe))

    def gallery(self, templates: Mapping[str, bytes] | None = None) -> Gallery[Probe]:
        gallery = Gallery(self.manifest, self._method.index(), self._body, self._features, self._scores)
        for name, template in (templates or {}).items():
            gallery.add(name, template)
        return gallery

    def _scores(self, bodies: Sequence[bytes], features: Any) -> Floats:
        if not bodies:
            return np.empty(0, np.float32)
        scores = self._method.scores(bodies, features)
        return np.where(np.isfinite(scores), scores, -np.inf).astype(np.float32)

    def _body(self, template: bytes) -> bytes:
        body = unwrap(self.pipeline, template)
        if not self._method.is_well_formed(body):
            raise TemplateError("the template is damaged: enrol the person again")
        return body

    def _features(self, probe: Probe) -> Any:
        if probe.pipeline != self.pipeline:
            raise ModelError(f"the scan was encoded by pipeline {probe.pipeline}, not {self.pipeline}: encode it again")
        return probe.features


def _pipeline_id(parts: Parts) -> str:
    """A built-in's filters follow from its geometry, and their last bits differ between processors."""
    method = parts.manifest.method
    recipe = [method, method_class(method).revision, parts.manifest.geometry]
    digest = hashlib.sha256(msgspec.json.encode(recipe, order="deterministic"))
    if method not in BUILT_IN:
        digest.update(parts.encoder)
        for name, array in sorted(parts.arrays.items()):
            digest.update(name.encode() + array.tobytes())
    return digest.digest()[:PIPELINE_BYTES].hex()
