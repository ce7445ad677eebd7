"""Work on a card that is issued already: looking at it, testing it, re-keying it and wiping it."""

import click
from msgspec.structs import replace

from digitgate.card.link import Link
from digitgate.errors import DigitgateError
from digitgate_admin import issuing
from digitgate_admin.cli.device_options import Devices
from digitgate_admin.cli.interrupts import uninterrupted
from digitgate_admin.cli.output import cell, report_receipts, say
from digitgate_admin.cli.prompts import confirm
from digitgate_admin.enrolment.cards import bearer, inspect_card, present_holder, require_bearer
from digitgate_admin.enrolment.trial import Trial, try_entry
from digitgate_admin.issuing import CardInfo
from digitgate_admin.site import Person, Site
from digitgate_admin.site.delivery import deliver
from digitgate_admin.site.denying import revoke
from digitgate_admin.station.coaching import with_card
from digitgate_admin.station.devices import open_station


def describe_card(site: Site, devices: Devices) -> dict[str, object]:
    site.unlock()
    with open_station(devices) as station:
        card = inspect_card(site, station)
    record = card.record
    wearers = [] if card.ours else site.people.sharing(Person.new("", badge=card.serial))
    person = site.people.get(record.holder) if record else next((p for p in wearers if p.has_credential), None)
    return {
        "kind": card.kind,
        "serial": cell(card.serial),
        "state": _state(site, card, person),
        "id": record.holder if record else person and person.id,
        "name": person and person.name,
        "mode": record.mode if record else person and person.holder.mode,
        "issue": record and record.issue,
        "hands_on_card": record and len(record.templates),
        "template_in_store": record and record.in_store,
        "key_version": card.key_version,
        "other_applications": card.shared,
        "room_for_templates": card.room,
        "problem": card.damage or card.problem or None,
    }


def _state(site: Site, card: CardInfo, person: Person | None) -> str:
    if card.record is None and person is None:
        return "empty" if card.ours else "not-issued"
    if person is None:
        return "holder-unknown"
    if card.record and not bearer(site, card.record):
        return "revoked"
    return "needs-rekey" if card.key_version and card.key_version < site.keyring.oldest else person.state(site.today())


def verify_holder(site: Site, devices: Devices, named: Person | None) -> tuple[Person, Trial]:
    site.unlock()
    with open_station(devices) as station:
        person, _ = present_holder(site, station, named)
        return person, try_entry(site, station, person)


def rekey_card(site: Site, devices: Devices) -> Person:
    keys = site.unlock()

    def attempt(link: Link) -> Person:
        person = require_bearer(site, issuing.inspect(link, keys))
        with uninterrupted():
            version = issuing.rekey(link, keys).key_version
            with site.change():
                person = replace(site.people.again(person), key_version=version)
                site.people.put(person, for_doors=False)
                site.audit("card-rekeyed", person.id, f"to version {version}")
        return person

    if behind := [door.name for door in site.doors.all() if keys.newest not in door.key_versions]:
        say(f"Warning: {', '.join(behind)} will refuse this card until 'digitgate site push' brings the newest keys.")
    with open_station(devices) as station:
        return with_card(station, attempt)


def wipe_card(site: Site, devices: Devices, remove: bool, yes: bool) -> None:
    keys, revoked, begun = site.unlock(), list[Person](), list[str]()

    def attempt(link: Link) -> None:
        card = issuing.inspect(link, keys)
        if not card.ours and begun:  # it left just as it became blank
            return
        if not card.ours:
            raise DigitgateError(f"this site did not issue the card ({card.kind}); it was left as it is")
        if owner := bearer(site, card.record):
            confirm(f"This card belongs to {owner.label}, who would lose it. Wipe it?", yes)
        with uninterrupted():
            if owner:
                with site.change():
                    revoke(site, owner, "the card was wiped")
                revoked.append(owner)
            begun.append(card.record.holder if card.record else "")
            issuing.wipe(link, keys, remove)

    try:
        with open_station(devices) as station:
            with_card(station, attempt)
        with site.change():
            site.audit("card-wiped", begun[0])
        click.echo("The card is wiped.")
    finally:
        receipts = deliver(site) if revoked else []
    report_receipts(receipts)
