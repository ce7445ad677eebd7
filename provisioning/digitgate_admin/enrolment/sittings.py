"""Each way in which a person sits down at the desk, from the passphrase to the test entry."""

from collections.abc import Callable
from dataclasses import dataclass

import click

from digitgate.access.roster import Mode
from digitgate.errors import DigitgateError
from digitgate_admin.cli.device_options import Devices
from digitgate_admin.cli.output import report_receipts, say
from digitgate_admin.enrolment.cards import CardWriter, inspect_card, present_holder
from digitgate_admin.enrolment.consent import obtain_consent
from digitgate_admin.enrolment.hands import HandScanner
from digitgate_admin.enrolment.roster import Candidate, Credential
from digitgate_admin.enrolment.trial import describe, held_templates, prove_hand, try_entry
from digitgate_admin.issuing import TemplatesDoNotFit
from digitgate_admin.site import Person, Site
from digitgate_admin.site.delivery import deliver
from digitgate_admin.site.details import check_details
from digitgate_admin.station.devices import Station, open_station

Save = Callable[[tuple[bytes, ...], str, bool], Person]  # templates, the reason, whether they may go to the store


@dataclass(frozen=True)
class Sitting:
    site: Site
    devices: Devices
    scans: int
    test: bool
    consent: bool = False
    overwrite: bool = False
    both_hands: bool = False

    def enrol(self, person: Person, mode: Mode, *, is_new: bool = False, reissue: bool = False) -> None:
        """A reissue takes the templates from the store where they are there, and a new badge from the reader."""
        site, keys = self.site, self.site.unlock()
        check_details(site, person)
        consent = obtain_consent(site, person, mode, self.consent)
        templates = site.people.templates(person.id, keys) if reissue and not self.both_hands else ()
        scanner = HandScanner(site, self.scans) if consent and not templates else None
        candidate, reason = Candidate(site, person, is_new=is_new), "card-reissued" if reissue else "person-enrolled"
        with open_station(self.devices) as station:
            writer, badge = CardWriter(candidate, station, self.overwrite), b""
            if mode is Mode.BADGE:
                badge = writer.read_badge(b"" if person.enrolled else person.holder.badge)
            elif mode.has_record and scanner:
                writer.check_card()
            if scanner:
                templates = scanner.templates(station, person, 1 + self.both_hands)
            credential = Credential(mode, consent, templates, badge)
            (writer.issue if mode.has_record else writer.grant_without_record)(credential, reason)
            click.echo(f"{person.label} is enrolled: {mode}, issue {candidate.person.holder.issue}.")
            if person.has_credential and person.holder.mode.has_record:
                say("Their earlier card opens nothing now. If it is at hand, 'digitgate card wipe' clears it.")
            if not mode.has_record:
                say(f"Only doors whose config has '{mode}' in its modes will admit them.")
            self._finish(station, candidate.person)

    def upgrade(self, named: Person | None) -> None:
        """Scan the same hands again for the active model. The old template first proves whose they are."""
        scanner = HandScanner(self.site, self.scans)
        with open_station(self.devices) as station:
            person, old, save = self._holder(station, named)
            if set(person.pipelines) == {scanner.model.pipeline}:
                click.echo(f"{person.label} is on the active model already.")
                return
            prove_hand(self.site, station, old, "Proof of identity")
            templates = scanner.templates(station, person, len(old))
            person = save(templates, "model-upgraded", True)
            click.echo(f"{person.label} is now on the active model.")
            self._finish(station, person)

    def add_hand(self, named: Person, in_store: bool) -> None:
        scanner = HandScanner(self.site, self.scans)
        if len(named.pipelines) > 1:
            raise DigitgateError(f"{named.label} has two hands enrolled already")
        with open_station(self.devices) as station:
            person, first, save = self._holder(station, named)
            may_store = in_store or person.in_store
            if not may_store and (card := inspect_card(self.site, station)).room < 2 * len(first[0]):
                raise DigitgateError(
                    f"{TemplatesDoNotFit(card.kind, card.room, 2 * len(first[0]))}: reissue on a larger card with "
                    "--both-hands, or pass --in-store to keep both in the site's store"
                )
            prove_hand(self.site, station, first, "Enrolled hand")
            person = save((*first, scanner.other_hand(station, person, first)), "hand-added", may_store)
            click.echo(f"{person.label} has both hands enrolled.")
            self._finish(station, person)

    def _holder(self, station: Station, named: Person | None) -> tuple[Person, tuple[bytes, ...], Save]:
        person, card = present_holder(self.site, station, named)
        if person.holder.mode is Mode.CARD_ONLY:
            raise DigitgateError(f"{person.label} gives no fingers: 'digitgate people enrol --mode card' changes that")

        def save(templates: tuple[bytes, ...], reason: str, may_store: bool) -> Person:
            holder, candidate = person.holder, Candidate(self.site, person)
            credential = Credential(holder.mode, person.consent, templates, holder.badge, in_store=True)
            if card:
                CardWriter(candidate, station).rewrite(card, credential, reason, may_store=may_store)
            else:
                candidate.grant(credential, holder.issue, reason)
            return candidate.person

        return person, held_templates(self.site, station, person), save

    def _finish(self, station: Station, person: Person) -> None:
        """Doors hear first, so that a test which fails or is cut short leaves nothing unsent."""
        receipts = deliver(self.site)
        try:
            if self.test:
                click.echo(describe(try_entry(self.site, station, person)))
        except DigitgateError as error:
            say(f"The change is saved, but the test entry FAILED: {error}")
            report_receipts(receipts)
            raise SystemExit(1) from error
        report_receipts(receipts)
