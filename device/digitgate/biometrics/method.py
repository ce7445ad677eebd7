"""What a recognition method must do, and where each one lives."""

from collections.abc import Sequence
from importlib import import_module
from typing import Any, ClassVar, Protocol

from digitgate.biometrics.arrays import Floats, Grey
from digitgate.biometrics.manifest import Parts
from digitgate.errors import DigitgateError

METHODS = {
    "crease": "crease.method:Crease",
    "pca": "subspace.method:Subspace",
    "mdf": "subspace.method:Subspace",
    "rd-lda": "subspace.method:Subspace",
    "knuckle": "knuckle.method:Knuckle",
    "dct-lbp-svm": "knuckle.svm:DctLbpSvm",
}
BUILT_IN = ("crease", "knuckle")
"""These need no training. The module of each has `built_in() -> Parts`."""


class ModelError(DigitgateError):
    """A model that cannot be used."""


class Index(Protocol):
    """Template bodies by name, arranged for search."""

    def add(self, name: str, body: bytes) -> None:
        """Replaces what the name had."""

    def remove(self, name: str) -> None:
        """Does nothing for an unknown name."""

    def candidates(self, features: Any) -> dict[str, bytes]:
        """The bodies worth a full comparison."""

    def __len__(self) -> int: ...


class PlainIndex:
    def __init__(self) -> None:
        self._bodies: dict[str, bytes] = {}

    def add(self, name: str, body: bytes) -> None:
        self._bodies[name] = body

    def remove(self, name: str) -> None:
        self._bodies.pop(name, None)

    def candidates(self, features: Any) -> dict[str, bytes]:
        return dict(self._bodies)

    def __len__(self) -> int:
        return len(self._bodies)


class Method(Protocol):
    """A `body` is a template without its envelope. Every call may come from any thread."""

    revision: ClassVar[str]
    """Changes with any code, the locator included, whose change would strand issued templates."""

    def __init__(self, parts: Parts) -> None:
        """Raises ValueError, KeyError or TypeError for parts that do not fit together."""

    def encode(self, scan: Grey) -> Any:
        """The scan's features. Raises Retry."""

    def enrol(self, features: Sequence[Any]) -> bytes: ...

    def is_well_formed(self, body: bytes) -> bool: ...

    def scores(self, bodies: Sequence[bytes], features: Any) -> Floats:
        """One score for each of one or more well-formed bodies; higher is more alike."""

    def index(self) -> Index:
        return PlainIndex()


def method_class(method: str) -> type[Method]:
    if method not in METHODS:
        raise ModelError(f"the model's method {method!r} is not one of {', '.join(METHODS)}: upgrade digitgate")
    module, _, name = METHODS[method].partition(":")
    found: type[Method] = getattr(import_module(f"digitgate.biometrics.{module}"), name)
    return found


def built_in_parts(method: str) -> Parts:
    parts: Parts = import_module(method_class(method).__module__).built_in()
    return parts
