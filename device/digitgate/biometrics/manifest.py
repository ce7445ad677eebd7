"""What a model says about itself, and the parts that a model file holds."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any

from msgspec import Meta, Struct

from digitgate.biometrics.arrays import Array

SEARCH_FALSE_ACCEPT_RATE = 1e-4
"""How often a search may admit a stranger, however many people it looks through."""

Count = Annotated[int, Meta(ge=0)]
Rate = Annotated[float, Meta(gt=0, le=1)]


class Evidence(Struct, frozen=True, forbid_unknown_fields=True):
    """What was shown about strangers at the threshold."""

    pairs: Count
    errors: Count
    people: Count
    bound: Rate
    """The 95% upper bound on the false-accept rate that those pairs support, as a fraction."""
    extrapolated: bool
    """Whether the threshold aims at a lower rate than the pairs can show."""


class Manifest(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    name: Annotated[str, Meta(min_length=1, max_length=200)]
    method: str
    threshold: float
    false_accept_rate: Rate
    """What the threshold aims at, for one comparison."""
    rise_per_decade: Annotated[float, Meta(ge=0)]
    """How much higher a threshold must be for a tenth of the false accepts."""
    evidence: Evidence | None = None
    trained_on: tuple[str, ...] = ()
    """Short digests of the training scans, so that an evaluation can tell who was absent."""
    geometry: dict[str, Any] = {}
    """The method's settings that shape a template. They are part of the pipeline id."""
    scoring: dict[str, Any] = {}
    """The method's settings that only shape a score, such as normalisation and weights."""

    def search_threshold(self, people: int) -> float:
        """Each person enrolled is one more chance for a stranger."""
        excess = people * self.false_accept_rate / SEARCH_FALSE_ACCEPT_RATE
        return self.threshold + self.rise_per_decade * math.log10(max(excess, 1))


@dataclass(frozen=True)
class Parts:
    manifest: Manifest
    encoder: bytes
    """A float32 .tflite graph."""
    arrays: Mapping[str, Array] = field(default_factory=dict)
