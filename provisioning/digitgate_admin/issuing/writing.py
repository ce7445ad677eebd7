"""Issuing, re-keying and wiping. Each picks up from wherever a pulled card was left, so the cure is to repeat it."""

from digitgate.card.codes import Command, Status
from digitgate.card.desfire import UID_BYTES
from digitgate.card.frames import CardError
from digitgate.card.layout import File, application_id
from digitgate.card.link import Link
from digitgate.card.reading import CardRefused, ForeignCard, read_record
from digitgate.card.record import SEAL_BYTES, Record, reseal, seal_record
from digitgate.errors import DigitgateError
from digitgate.vault import SiteKeys
from digitgate_admin.issuing.application import SETTINGS, Application
from digitgate_admin.issuing.driver import CARD_LEVEL
from digitgate_admin.issuing.inspection import Survey, UnsuitableCard
from digitgate_admin.issuing.keyring import Keyring


class TemplatesDoNotFit(DigitgateError):
    """Nothing was written. The card can take a record that leaves the templates in the store."""

    def __init__(self, kind: str, room: int, needed: int) -> None:
        super().__init__(f"this {kind} has room for {room:,} bytes of templates, and these take {needed:,}")
        self.room = room


def issue(link: Link, keys: SiteKeys, record: Record) -> Record:
    """Write the record, over any that the site wrote before, and return it as a door reads it."""
    survey = Survey(link, keys)
    if survey.problem:
        raise UnsuitableCard(survey.problem)
    needed = seal_record(record, bytes(UID_BYTES), keys)[0].body_length
    template_bytes = sum(map(len, record.templates))
    if needed > survey.capacity or template_bytes > survey.room:
        raise TemplatesDoNotFit(survey.kind, survey.room, template_bytes)

    application = survey.application or _create_application(survey, keys)
    application.renew_keys()
    application.create_missing_files(survey.body_size(needed))
    if not survey.shared:
        application.claim_card()
        application.enter()
    seal, body = seal_record(record, application.uid, keys)
    survey.card.write(File.BODY, body)
    application.write_seal(seal.to_bytes())
    return _read_back(link, keys, record)


def rekey(link: Link, keys: SiteKeys) -> Record:
    """Move a card to the newest generation. Every step is atomic on the card, and none touches the templates."""
    survey = Survey(link, keys)
    application = _ours(survey)
    record, seal, body = application.read()
    application.renew_keys()
    if seal.key_version != keys.newest:
        application.write_seal(reseal(seal, body, application.uid, application.ring.every_generation, keys).to_bytes())
    if not survey.shared:
        application.claim_card()
    return _read_back(link, keys, record)


def wipe(link: Link, keys: SiteKeys, remove: bool = False) -> None:
    """Erase the record, and format a card that is the site's alone.

    Any other card keeps the empty application unless told to `remove` it, since deleting frees no memory.
    """
    survey = Survey(link, keys)
    application = _ours(survey)
    if application.seal_size:
        application.write_seal(bytes(SEAL_BYTES))  # with the body's key gone, the record is gone
    if not survey.shared:
        if application.format_card():
            return
        application.enter()
    if application.body_size:
        survey.card.write(File.BODY, bytes(application.body_size))
    if remove:
        survey.card.delete_selected(application.id)


def _create_application(survey: Survey, keys: SiteKeys) -> Application:
    survey.card.select(CARD_LEVEL)
    if (
        survey.card.ask(Command.CREATE_APPLICATION, application_id(keys.site) + SETTINGS, unless=Status.WRONG_KEY)
        is None
    ):
        raise UnsuitableCard(survey.locked)
    survey.card.select(application_id(keys.site))
    return Application(survey.card, Keyring(keys))


def _ours(survey: Survey) -> Application:
    if not survey.ours:
        raise ForeignCard("the card is blank, or this site did not issue it; it was left as it is")
    if survey.application is None:
        raise CardRefused(survey.problem)
    return survey.application


def _read_back(link: Link, keys: SiteKeys, record: Record) -> Record:
    found = read_record(link, keys.for_door("desk"))
    if found != record or found.key_version != keys.newest:
        raise CardError("the card does not hold what was written to it; use another card")
    return found
