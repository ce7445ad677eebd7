"""What a card is, what it holds and what it has room for. Nothing here writes."""

from dataclasses import dataclass

from digitgate.card.codes import Command, Status
from digitgate.card.desfire import UID_BYTES
from digitgate.card.frames import CardError, Declined, NotDesfire
from digitgate.card.layout import application_id
from digitgate.card.link import Link
from digitgate.card.reading import CardRefused, read_serial, select_site
from digitgate.card.record import BODY_OVERHEAD, LARGEST_BODY, SEAL_BYTES, TEMPLATE_BYTES, Record
from digitgate.errors import DigitgateError
from digitgate.vault import SiteKeys
from digitgate_admin.issuing.application import Application
from digitgate_admin.issuing.driver import CARD_LEVEL, DeskDesfire
from digitgate_admin.issuing.keyring import Keyring

_BLOCK = 32  # memory is handed out in these
_APPLICATION_COST = 160
_SEAL_COST = _BLOCK + 2 * (SEAL_BYTES + -SEAL_BYTES % _BLOCK)  # one directory block serves both files
_ONE_HAND = BODY_OVERHEAD + TEMPLATE_BYTES
_FREE_CREATION = 0x04
_NXP, _DESFIRE = 0x04, 0x01
_CHIPS = {0x00: "EV0", 0x01: "EV1", 0x12: "EV2", 0x22: "EV2", 0x33: "EV3"}
_NOT_DESFIRE = "not a DESFire card"


class UnsuitableCard(DigitgateError):
    pass


@dataclass(frozen=True)
class CardInfo:
    kind: str
    serial: bytes
    uid: bytes | None = None  # unknown for a random-ID card, until it is ours
    ours: bool = False
    shared: bool = False  # it has other applications, or will not say
    room: int = 0  # for templates, in bytes
    record: Record | None = None
    key_version: int | None = None  # the oldest generation that any part of it uses
    problem: str = ""  # why it cannot be issued
    damage: str = ""  # why a card of ours has no record


class Survey:
    """The first look at a card. It ends inside the site's application, if there is one."""

    def __init__(self, link: Link, keys: SiteKeys) -> None:
        self.card = DeskDesfire(link)
        self.kind = _NOT_DESFIRE
        self.uid: bytes | None = None
        self.ours = self.shared = False
        self.application: Application | None = None
        self.capacity = 0  # the largest body that the card can take
        self.problem = self._identify() or self._explore(keys)

    def body_size(self, needed: int) -> int:
        """A file can never grow. It gets room for two hands, but does not take the last of a shared card unasked."""
        if self.shared and self.capacity < LARGEST_BODY:
            return max(needed, _ONE_HAND if self.capacity >= _ONE_HAND else BODY_OVERHEAD)
        return self.capacity

    @property
    def room(self) -> int:
        return max(0, self.capacity - BODY_OVERHEAD)

    @property
    def locked(self) -> str:
        return (
            f"the issuer of this {self.kind} lets nobody add an application; use another card, or enrol it as a badge"
        )

    def _identify(self) -> str:
        try:
            self.card.select(CARD_LEVEL)
            version = self.card.send(Command.GET_VERSION)
        except (NotDesfire, Declined):
            version = b""
        if len(version) < 28 or version[0] != _NXP or version[1] & 0x0F != _DESFIRE:
            return f"this is {_NOT_DESFIRE}; use a MIFARE DESFire EV2 or EV3, or enrol this one as a badge"
        chip = _CHIPS.get(version[3], f"type {version[3]:02X}")
        self.kind = f"DESFire {chip} {2 ** (version[5] // 2) / 1024:g}K"
        self.uid = uid if any(uid := version[14 : 14 + UID_BYTES]) else None
        if chip in ("EV0", "EV1"):
            return f"this is a {self.kind}, which lacks EV2 secure messaging; use an EV2 or EV3, or enrol it as a badge"
        return ""

    def _explore(self, keys: SiteKeys) -> str:
        free = self.card.free_memory()
        settings = self.card.ask(Command.GET_KEY_SETTINGS, unless=Status.WRONG_KEY)
        listed = self.card.ask(Command.GET_APPLICATION_IDS, unless=Status.WRONG_KEY)
        self.shared = listed not in (b"", application_id(keys.site))
        self.ours = select_site(self.card, keys.site)
        if not self.ours:
            if settings and not settings[0] & _FREE_CREATION:
                return self.locked
            return self._budget(free, _APPLICATION_COST + _SEAL_COST)
        try:
            self.application = Application(self.card, Keyring(keys))
        except CardRefused as error:
            return str(error)
        self.uid, self.capacity = self.application.uid, min(self.application.body_size, LARGEST_BODY)
        return "" if self.capacity else self._budget(free, 0 if self.application.seal_size else _SEAL_COST)

    def _budget(self, free: int, cost: int) -> str:
        if free < cost + BODY_OVERHEAD:
            return f"this {self.kind} is too small: it has {free} bytes free, and needs {cost + BODY_OVERHEAD} at least"
        self.capacity = min((free - cost) // _BLOCK * _BLOCK, LARGEST_BODY)
        return ""


def inspect(link: Link, keys: SiteKeys) -> CardInfo:
    serial, survey = read_serial(link), Survey(link, keys)
    record, key_version, damage = None, None, survey.problem if survey.ours else ""
    if application := survey.application:
        try:
            record, _, _ = application.read()
            key_version = min(record.key_version, *application.versions.values())
        except (CardRefused, CardError) as error:
            damage = str(error)
    return CardInfo(
        survey.kind,
        serial,
        survey.uid,
        survey.ours,
        survey.shared,
        survey.room,
        record,
        key_version,
        survey.problem,
        damage,
    )
