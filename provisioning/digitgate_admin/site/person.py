"""What the site knows of one person."""

import os
import re
import unicodedata
from datetime import date, datetime
from enum import StrEnum
from typing import Any, Self

from msgspec import Struct
from msgspec.structs import replace

from digitgate.access.roster import Denial, Holder, Mode, Standing
from digitgate.audit import printable

_ACCENTS = re.compile("[\u0300-\u036f]")  # not the marks of other scripts, which tell names apart


class State(StrEnum):
    NOT_ENROLLED = "not-enrolled"
    ACTIVE = "active"
    NOT_YET_VALID = "not-yet-valid"
    EXPIRED = "expired"
    SUSPENDED = "suspended"
    REVOKED = "revoked"


class Consent(Struct, frozen=True):
    time: datetime
    recorded_by: str
    statement: str


class Person(Struct, frozen=True, omit_defaults=True, gc=False):
    holder: Holder  # issue 0 until enrolled, and doors know nothing of the person until then
    name: str
    staff_id: str = ""
    visitor: bool = False
    consent: Consent | None = None
    pipelines: tuple[str, ...] = ()  # one for each template, on the card or in the store
    in_store: bool = False
    key_version: int = 0  # of the card
    last_issue: int = 0  # the highest that was ever offered to a card, read back or not
    denial: Denial | None = None  # filled in on reading; change it through `People.deny`

    @classmethod
    def new(cls, name: str, staff_id: str = "", mode: Mode = Mode.CARD, **holder: Any) -> Self:
        return cls(Holder(os.urandom(8).hex(), mode, issue=0, **holder), name, staff_id)

    @property
    def id(self) -> str:
        return self.holder.id

    @property
    def label(self) -> str:
        """Safe to print."""
        return f"{printable(self.name)} ({self.id})"

    @property
    def enrolled(self) -> bool:
        return self.holder.issue > 0

    @property
    def standing(self) -> Standing:
        return Standing(self.holder, self.denial or Denial(self.id))

    @property
    def has_credential(self) -> bool:
        """Enrolled, and not revoked since."""
        return not self.standing.revoked

    def with_holder(self, **changes: Any) -> Self:
        return replace(self, holder=replace(self.holder, **changes))

    def state(self, today: date) -> State:
        holder, standing = self.holder, self.standing
        if self.enrolled and standing.revoked:
            return State.REVOKED
        if standing.suspended:
            return State.SUSPENDED
        if holder.valid_until and today > holder.valid_until:
            return State.EXPIRED
        if not self.enrolled:
            return State.NOT_ENROLLED
        return State.NOT_YET_VALID if holder.valid_from and today < holder.valid_from else State.ACTIVE


def folded(name: str) -> str:
    """A name as it is searched for: no case, no accents, single spaces."""
    if not name.isascii():
        name = _ACCENTS.sub("", unicodedata.normalize("NFKD", name))
    return " ".join(name.casefold().split())
