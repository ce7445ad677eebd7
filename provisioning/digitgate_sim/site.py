"""A site that lives in memory, for the demo, the benchmarks and the tests."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from digitgate.access.roster import Holder, Mode
from digitgate.access.schedule import Rules
from digitgate.biometrics.arrays import Grey
from digitgate.biometrics.method import BUILT_IN
from digitgate.biometrics.model import Model
from digitgate.card.record import Record
from digitgate.update import Activation, Enrolment, Update, fingerprint, seal_update
from digitgate.vault import SiteKeys
from digitgate_admin.issuing import TemplatesDoNotFit, issue
from digitgate_sim.card import VirtualBadge, VirtualCard

Card = VirtualCard | VirtualBadge


@dataclass(frozen=True)
class Member:
    holder: Holder
    card: Card | None  # None for one who enters by fingers alone
    record: Record | None


class PracticeSite:
    def __init__(self, model: Model | None = None, keys: SiteKeys | None = None) -> None:
        self.model = model or Model.load()
        self.keys = keys or SiteKeys.create()
        self.rules = Rules()
        self.enrolments: dict[str, Enrolment] = {}
        self.serial = 0

    def enrol(self, images: Sequence[Grey], mode: Mode = Mode.CARD, **fields: Any) -> Member:
        """Raises `Retry` for an image that is no use. `fields` are the holder's; an `id` replaces that person."""
        templates = (self.model.enrol([self.model.encode(image) for image in images]),) if images else ()
        return self.add(templates, mode, **fields)

    def add(self, templates: tuple[bytes, ...], mode: Mode = Mode.CARD, **fields: Any) -> Member:
        badge = VirtualBadge() if mode is Mode.BADGE else None
        fields = {"id": secrets.token_hex(8), "badge": badge.serial if badge else b"", **fields}
        holder = Holder(mode=mode, **fields)
        member = self._issue(holder, templates) if mode.has_record else Member(holder, badge, None)
        on_card = member.record is not None and not member.record.in_store
        self.enrolments[holder.id] = Enrolment(holder, () if on_card else templates)
        return member

    def update(self, **fields: Any) -> bytes:
        """The whole roster as its next version, sealed. `fields` replace the update's own."""
        self.serial += 1
        name, file = self.model.name, self.model.to_bytes()
        built_in = name in BUILT_IN and Model.load(name).to_bytes() == file
        whole: dict[str, Any] = {
            "serial": self.serial,
            "enrolments": tuple(self.enrolments.values()),
            "rules": self.rules,
            "activation": Activation(name if built_in else fingerprint(file)),
            "models": () if built_in else (file,),
        }
        return seal_update(Update(**whole | fields), self.keys)

    def _issue(self, holder: Holder, templates: tuple[bytes, ...]) -> Member:
        card = VirtualCard("2K")
        try:
            record = issue(card, self.keys, Record(holder.id, holder.issue, holder.mode, templates))
        except TemplatesDoNotFit:
            record = issue(card, self.keys, Record(holder.id, holder.issue, holder.mode, (), in_store=True))
        return Member(holder, card, record)
