"""A scan too poor to judge. It is neither a denial nor a fault."""

from enum import StrEnum

from digitgate.errors import DigitgateError


class Reason(StrEnum):
    NO_HAND = "no-hand"
    TOO_DARK = "too-dark"
    GLARE = "glare"
    FINGERS_MISSING = "fingers-missing"
    FINGERS_TOGETHER = "fingers-together"
    OFF_THE_GLASS = "off-the-glass"
    NOT_FLAT = "not-flat"
    BLURRED = "blurred"
    MOVED = "moved"
    NO_DETAIL = "no-detail"

    @property
    def advice(self) -> str:
        return _ADVICE[self]


_ADVICE = {
    Reason.NO_HAND: "No hand was seen: lay four fingers flat on the glass.",
    Reason.TOO_DARK: "The scan is too dark: press the fingers onto the glass, and have the lamp checked.",
    Reason.GLARE: "Glare hides the skin: shade the glass from direct light.",
    Reason.FINGERS_MISSING: "Fewer than four fingers were seen: lay all four on the glass, a little apart.",
    Reason.FINGERS_TOGETHER: "The fingers touch each other: spread them a little.",
    Reason.OFF_THE_GLASS: "A finger is off the glass: move the hand to the middle.",
    Reason.NOT_FLAT: "A finger is curled or lifted: lay all four flat.",
    Reason.BLURRED: "The scan is blurred: rest the fingers on the glass and keep still.",
    Reason.MOVED: "The hand moved: keep still until the scan ends.",
    Reason.NO_DETAIL: "No skin creases were seen: take off gloves, and wipe the glass.",
}


class Retry(DigitgateError):
    def __init__(self, reason: Reason) -> None:
        super().__init__(reason)
        self.reason = reason

    def __str__(self) -> str:
        return self.reason.advice
