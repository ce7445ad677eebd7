"""A paper's experiments, repeated on a site's scans."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from digitgate.biometrics.arrays import Array
from digitgate_lab.curves import ErrorCurve
from digitgate_lab.tables import Table


@dataclass(frozen=True)
class Study:
    title: str
    tables: list[Table] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    error_curves: dict[str, ErrorCurve] = field(default_factory=dict)
    match_curves: dict[str, list[float]] = field(default_factory=dict)
    bases: dict[str, Sequence[Array]] = field(default_factory=dict)  # each region's projection, for pictures only

    def figures(self) -> dict[str, object]:
        """All but the pictures."""
        return {name: value for name, value in vars(self).items() if name != "bases"}
