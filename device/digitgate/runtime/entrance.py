"""Does the work that an attempt to enter needs, and tells the machine each result under its touch's number."""

from dataclasses import dataclass

from digitgate.access import events
from digitgate.access.events import Claim
from digitgate.access.reports import Refusal
from digitgate.access.roster import Mode, Standing
from digitgate.biometrics.arrays import Grey
from digitgate.biometrics.retry import Retry
from digitgate.biometrics.template import TemplateError
from digitgate.card.link import CardGone, Link
from digitgate.card.reading import CardRefused, ForeignCard, is_random_serial, read_record, read_serial
from digitgate.errors import DigitgateError
from digitgate.hardware.child import DeviceError
from digitgate.runtime.door import Door
from digitgate.runtime.recogniser import Denied
from digitgate.runtime.roster import Roster
from digitgate.runtime.scanner import ScannerService
from digitgate.runtime.workers import Workers
from digitgate.store import StoreError


@dataclass(frozen=True)
class Reading:
    claim: Claim
    standing: Standing | None
    edition: object  # of the store, before the standing was read
    templates: tuple[bytes, ...] | None = None  # the card's own; None where they are in the store


class Entrance:
    def __init__(self, door: Door, roster: Roster | None, scanner: ScannerService, workers: Workers) -> None:
        self._door, self._roster, self._scanner, self._workers = door, roster, scanner, workers
        self._scans: dict[int, Grey] = {}  # by touch
        self._readings: dict[int, Reading] = {}

    async def read_card(self, link: Link) -> None:
        self._door.handle(events.Touched())
        touch = self._door.state.touches
        try:
            reading = self._readings[touch] = await self._workers.reader.run(self._read, link)
        except CardGone:
            self._tell(events.CardTorn(touch))
        except (Denied, StoreError) as error:
            self._refuse(touch, error)
        except DeviceError as error:
            self._refuse(touch, error)
            raise
        else:
            self._tell(events.CardRead(touch, reading.claim, reading.standing))

    async def scan(self, touch: int) -> None:
        try:
            with self._workers.right_of_way.serving():
                scan = await self._scanner.scan(lambda: self._door.is_serving(touch))
        except DeviceError as error:
            self._refuse(touch, error)
            return
        if scan is not None:
            self._scans[touch] = scan
            self._tell(events.Scanned(touch))

    async def judge(self, touch: int, claim: Claim | None) -> None:
        scan = self._scans.pop(touch, None)
        if scan is None:
            return  # voided since the machine asked
        reading = self._readings[touch] if claim else None
        try:
            with self._workers.right_of_way.serving():
                standing = await self._workers.judge.run(self._judge, scan, reading)
        except Retry as retry:
            self._tell(events.ScanUnusable(touch, retry.reason))
        except TemplateError as error:
            self._refuse(touch, Denied(Refusal.NO_TEMPLATE, str(error)))
        except (Denied, DigitgateError) as error:
            self._refuse(touch, error)
        else:
            self._tell(events.Matched(touch, standing))

    def forget(self) -> None:
        """Drop the scans and templates of entries that are over."""
        for held in (self._scans, self._readings):
            for touch in [touch for touch in held if not self._door.is_serving(touch)]:
                del held[touch]

    def _tell(self, result: events.EntryResult) -> None:
        self._door.handle(result)
        self.forget()

    def _refuse(self, touch: int, error: Denied | DigitgateError) -> None:
        if isinstance(error, StoreError) and self._roster:
            self._roster.trouble(error)
        denied = error if isinstance(error, Denied) else Denied(Refusal.FAULT, str(error))
        self._tell(events.Refused(touch, denied.reason, denied.detail))

    def _loaded(self) -> Roster:
        if self._roster is None or not self._roster.ready.is_set():
            raise Denied(Refusal.FAULT, "the door has no keys, or is still starting")
        return self._roster

    def _read(self, link: Link) -> Reading:
        roster = self._loaded()
        edition = roster.store.edition
        with self._workers.right_of_way.serving():
            try:
                record = read_record(link, roster.keys)
            except CardRefused as error:
                raise Denied(Refusal.BAD_CARD, str(error)) from error
            except ForeignCard:
                standing = self._badge_holder(link, roster)
                return Reading(Claim(standing.holder.id, Mode.BADGE, standing.holder.issue), standing, edition)
            claim = Claim(record.holder, record.mode, record.issue)
            templates = None if record.in_store else record.templates
            return Reading(claim, roster.store.standing(record.holder), edition, templates)

    def _badge_holder(self, link: Link, roster: Roster) -> Standing:
        if Mode.BADGE not in self._door.state.settings.modes:
            raise Denied(Refusal.UNKNOWN_CARD)
        serial = read_serial(link)
        if is_random_serial(serial):
            raise Denied(Refusal.UNKNOWN_CARD, "its serial number is random")
        standing = roster.store.badge_holder(serial)
        if standing is None:
            raise Denied(Refusal.UNKNOWN_CARD)
        return standing

    def _judge(self, scan: Grey, reading: Reading | None) -> Standing | None:
        roster = self._loaded()
        with self._scanner.ghosts.watching(scan):
            if reading is None:
                return roster.store.standing(roster.recogniser.identify(scan))
            store, holder = roster.store, reading.claim.holder
            roster.recogniser.verify(scan, store.templates(holder) if reading.templates is None else reading.templates)
            return reading.standing if store.edition is reading.edition else store.standing(holder)
