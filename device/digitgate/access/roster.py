"""Who may enter. The roster is an allow-list: whoever is not on it stays out."""

from datetime import date
from enum import StrEnum
from typing import Annotated

from msgspec import Meta, Struct

HolderId = Annotated[str, Meta(pattern=r"\A[0-9a-f]{16}\Z")]
DEFAULT_GROUP = "everyone"


class Mode(StrEnum):
    CARD = "card"
    CARD_ONLY = "card-only"
    BADGE = "badge"
    FINGERS = "fingers"

    @property
    def has_record(self) -> bool:
        """Whether the holder carries a card that the site wrote."""
        return self in (Mode.CARD, Mode.CARD_ONLY)


class Holder(Struct, frozen=True, omit_defaults=True, gc=False):
    """All that a door knows of a person. Dates are inclusive, in the site's time zone."""

    id: HolderId
    mode: Mode
    issue: int = 1  # rises with each new credential; only this exact one opens
    term: int = 1  # rises each time that a suspension is lifted
    groups: tuple[str, ...] = (DEFAULT_GROUP,)
    valid_from: date | None = None
    valid_until: date | None = None
    waiver_until: date | None = None  # until then, a `card` holder gives no fingers
    long_unlock: bool = False
    badge: bytes = b""  # the serial number of a `badge` holder's card
    number: int | None = None  # what an access panel knows this person by


class Denial(Struct, frozen=True, omit_defaults=True):
    """A change that only takes access away, and so needs no signature.

    Every field only rises. Denials from the desk, a door and a backup therefore merge in any order, and no roster
    that is older than a denial can undo it.
    """

    holder: HolderId
    issue: int = 0  # credentials up to this issue number are revoked
    term: int = 0  # the holder is suspended up to this term
    erased: bool = False

    def merged(self, other: "Denial") -> "Denial":
        return Denial(
            self.holder, max(self.issue, other.issue), max(self.term, other.term), self.erased or other.erased
        )


class Standing(Struct, frozen=True):
    """A holder's line on the roster, with whatever has been denied them."""

    holder: Holder
    denial: Denial

    @property
    def revoked(self) -> bool:
        return self.denial.erased or self.holder.issue <= self.denial.issue

    @property
    def suspended(self) -> bool:
        return self.holder.term <= self.denial.term
