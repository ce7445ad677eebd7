"""What runs at the door. `Model` loads on first use, so that the small processes never import numpy."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from digitgate.biometrics.model import Model
    from digitgate.biometrics.retry import Retry

__all__ = ["Model", "Retry"]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"digitgate.biometrics.{name.lower()}"), name)
