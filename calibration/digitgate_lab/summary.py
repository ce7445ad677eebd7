"""What a calibration showed, in figures and in plain words."""

from dataclasses import dataclass, field

from digitgate.biometrics.manifest import Evidence
from digitgate_lab.rates import Rate

TOO_MANY_REJECTS = 20  # percent
HIGHEST_SCORE = 1  # of pca, mdf and rd-lda


@dataclass(frozen=True)
class Summary:
    method: str
    threshold: float
    threshold_unchanged: bool
    false_accept_rate: float
    evidence: Evidence
    false_rejects: Rate | None
    people_trained: int
    people_needed: int
    template_bytes: int
    notes: list[str]
    statements: list[str] = field(init=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "statements", [*self._training(), *self._strangers(), *self._holders()])

    def _training(self) -> list[str]:
        trained = f"trained on {self.people_trained} people" if self.people_trained else "not trained"
        kept = ", the method's own" if self.threshold_unchanged else ""
        return [
            f"Method {self.method}, {trained}. A template of one scan takes {self.template_bytes:,} bytes.",
            f"Threshold {self.threshold:.4g}{kept}, for {one_in(self.false_accept_rate)} false accepts.",
        ]

    def _strangers(self) -> list[str]:
        shown = (
            f"Shown on {self.evidence.people} people absent from training (pairs of people: {self.evidence.pairs:,}; "
            f"false accepts: {self.evidence.errors:,}): at most {one_in(self.evidence.bound)}, with 95% confidence."
        )
        short = (
            f"That is too few to show {one_in(self.false_accept_rate)}: it would take {self.people_needed:,} people. "
            "The threshold is a cautious estimate for that rate."
        )
        return [shown, short] if self.evidence.extrapolated else [shown]

    def _holders(self) -> list[str]:
        if self.false_rejects is None:
            return ["The model admits only the people it was trained on: measure their rejections on new scans."]
        rejected = [f"Holders absent from training and enrolled from one scan are rejected at {self.false_rejects}."]
        if self.false_rejects.percent is None:
            return ["Nobody absent from training has a second scan, so false rejects were not measured."]
        if self.people_trained and self.threshold > HIGHEST_SCORE:
            rejected.append("No scan can reach this threshold, so the model admits nobody: calibrate on more people.")
        elif self.false_rejects.percent > TOO_MANY_REJECTS:
            better = "more people, or the built-in model," if self.people_trained else "better scans"
            rejected.append(f"That is too many for a door: {better} will lower it.")
        return rejected


def one_in(rate: float) -> str:
    return f"1 in {int(1 / rate + 1e-6):,}" if rate <= 0.1 else f"{100 * rate:.0f} in 100"
