"""Writing a person's card, and keeping the roster true to it however the writing ends."""

from dataclasses import replace

from digitgate.access.roster import Mode
from digitgate.card.link import CardGone, Link
from digitgate.card.reading import is_random_serial
from digitgate.card.record import Record
from digitgate.errors import DigitgateError
from digitgate_admin import issuing
from digitgate_admin.cli.interrupts import uninterrupted
from digitgate_admin.cli.output import cell, say, say_receipts
from digitgate_admin.cli.prompts import confirm
from digitgate_admin.enrolment.roster import Candidate, Credential
from digitgate_admin.issuing import CardInfo, TemplatesDoNotFit, UnsuitableCard
from digitgate_admin.site import Person, Site, State
from digitgate_admin.site.delivery import deliver
from digitgate_admin.site.denying import revoke
from digitgate_admin.station.coaching import with_card
from digitgate_admin.station.devices import Station


def inspect_card(site: Site, station: Station) -> CardInfo:
    return with_card(station, lambda link: issuing.inspect(link, site.unlock()))


def bearer(site: Site, record: Record | None) -> Person | None:
    """Whose present credential this is."""
    person = site.people.get(record.holder) if record else None
    current = person and record and (person.holder.issue, person.holder.mode) == (record.issue, record.mode)
    return person if person and current and person.has_credential else None


def require_bearer(site: Site, card: CardInfo, expected: Person | None = None) -> Person:
    if card.record is None:
        raise DigitgateError(card.damage or f"this site did not issue the card ({card.kind})")
    person = bearer(site, card.record)
    if person is None:
        raise DigitgateError("this card was revoked or replaced, and opens nothing: see 'digitgate card show'")
    if expected and expected.id != person.id:
        raise DigitgateError(f"this is the card of {person.label}, not of {expected.label}")
    return person


def present_holder(site: Site, station: Station, named: Person | None) -> tuple[Person, CardInfo | None]:
    """Whose card is on the reader, unless someone is named who has none of the site's."""
    if named and not named.has_credential:
        raise DigitgateError(f"{named.label} is not enrolled, or was revoked: see 'digitgate people enrol --help'")
    if named and not named.holder.mode.has_record:
        return named, None
    card = inspect_card(site, station)
    return require_bearer(site, card, named), card


class CardWriter:
    def __init__(self, candidate: Candidate, station: Station, overwrite: bool = False) -> None:
        self._candidate, self._site, self._station = candidate, candidate.site, station
        self._overwrite = overwrite
        self._surrendered: set[str] = set()

    def check_card(self) -> None:
        """Before anyone is scanned for a card that cannot take the result."""
        self._vet(inspect_card(self._site, self._station))

    def issue(self, credential: Credential, reason: str) -> None:
        revoked, issued = list[Person](), False

        def attempt(link: Link) -> None:
            owner = self._vet(issuing.inspect(link, self._site.unlock()))
            with uninterrupted():
                if owner and self._displace(owner):
                    revoked.append(owner)
                self._write(link, credential, self._candidate.reserve_issue(), reason)

        try:
            with_card(self._station, attempt)
            issued = True
        except CardGone as error:
            raise DigitgateError(f"{error}. Nothing was issued: run the command again, with any card") from error
        finally:
            receipts = deliver(self._site) if revoked and not issued else []  # else it goes with the new card
            for owner in revoked:
                say(f"The card of {owner.label} is revoked.")
            say_receipts(receipts)

    def rewrite(self, card: CardInfo, credential: Credential, reason: str, *, may_store: bool = True) -> None:
        """New templates on the holder's own card. It keeps its issue number, so offline doors still take it."""
        issue = self._candidate.person.holder.issue

        def attempt(link: Link) -> None:
            if issuing.inspect(link, self._site.unlock()).uid != card.uid:
                raise DigitgateError("that is another card, and it was left as it is: check the first with 'card show'")
            with uninterrupted():
                self._write(link, credential, issue, reason, may_store)

        try:
            with_card(self._station, attempt)
        except CardGone as error:
            raise DigitgateError(f"{error}. If it was left half written, 'digitgate card reissue' mends it") from error

    def read_badge(self, listed: bytes) -> bytes:
        """The badge that the staff list gave, or else the one on the reader."""
        if not listed:
            card = inspect_card(self._site, self._station)
            if card.ours:
                raise UnsuitableCard("this card is one of the site's own: enrol it with --mode card, or wipe it first")
            if is_random_serial(card.serial):
                raise UnsuitableCard("this card shows a new serial number at each touch, so it is no badge")
            listed = card.serial
        for other in self._site.people.sharing(Person.new("", badge=listed)):
            if other.has_credential:
                self._ask_for(other, f"The badge {cell(listed)}")
        return listed

    def grant_without_record(self, credential: Credential, reason: str) -> None:
        with self._site.change():
            for holder in self._surrendered:
                self._displace(self._site.people.get(holder))
            self._candidate.grant(replace(credential, in_store=True), self._candidate.reserve_issue(), reason)

    def _vet(self, card: CardInfo) -> Person | None:
        if card.problem:
            raise UnsuitableCard(card.problem)
        owner = bearer(self._site, card.record)
        if owner:
            self._ask_for(owner, "This card")
        return owner

    def _ask_for(self, owner: Person, what: str) -> None:
        if owner.id in (self._candidate.person.id, *self._surrendered):
            return
        returned = owner.visitor and owner.state(self._site.today()) is State.EXPIRED
        question = f"{what} belongs to {owner.label}, who would lose it. Take it over?"
        confirm(question, self._overwrite or returned, "--overwrite")
        self._surrendered.add(owner.id)

    def _displace(self, owner: Person | None) -> bool:
        if not (owner and owner.id in self._surrendered):
            return False
        with self._site.change():
            revoke(self._site, owner, "the card went to someone else")
        return True

    def _write(self, link: Link, credential: Credential, issue: int, reason: str, may_store: bool = True) -> None:
        keys, record = self._site.unlock(), Record(self._candidate.person.id, issue, credential.mode)
        no_room = ""
        try:
            written = issuing.issue(link, keys, replace(record, templates=credential.templates))
        except TemplatesDoNotFit as error:
            if not may_store or credential.mode is not Mode.CARD:
                raise
            written, no_room = issuing.issue(link, keys, replace(record, in_store=True)), str(error)
        stored = replace(credential, in_store=written.in_store, key_version=written.key_version)
        self._candidate.grant(stored, issue, reason)
        if no_room:  # said last, since writing to a terminal that has hung up fails
            say(f"The template is kept in the site's store, encrypted, and not on the card: {no_room}.")
