"""Reading a card at the door. Whatever it says, the end is a record, `CardGone`, `ForeignCard` or `CardRefused`."""

from digitgate.card.codes import Status
from digitgate.card.desfire import Desfire
from digitgate.card.frames import CardError, Declined, NotDesfire
from digitgate.card.layout import File, KeyNumber, application_id, read_key
from digitgate.card.link import CardGone, Link
from digitgate.card.record import SEAL_BYTES, Record, Seal, open_record
from digitgate.errors import DigitgateError
from digitgate.formats import FormatError
from digitgate.vault import DoorKeys

SERIAL_LENGTHS = range(4, 11)  # ISO 14443 has 4, 7 and 10 bytes; ISO 15693 and FeliCa have 8
_GET_SERIAL, _SUCCESS = bytes.fromhex("FFCA000000"), b"\x90\x00"  # PC/SC part 3; the reader answers
_RANDOM_MARK = 0x08  # ISO 14443-3


class ForeignCard(DigitgateError):
    """The card itself said that it has no application of this site. Only such a card may be tried as a badge."""


class CardRefused(DigitgateError):
    """The card has this site's application, but not its keys or a sound record."""


def read_serial(link: Link) -> bytes:
    """The number that a card shows to any reader, and that anyone can clone."""
    reply = link.transmit(_GET_SERIAL)
    if not reply.endswith(_SUCCESS) or len(reply) - 2 not in SERIAL_LENGTHS:
        raise CardGone("the reader got no serial number from the card; hold it on the reader again")
    return reply[:-2]


def is_random_serial(serial: bytes) -> bool:
    return len(serial) == 4 and serial[0] == _RANDOM_MARK


def read_record(link: Link, keys: DoorKeys) -> Record:
    card = Desfire(link)
    if not select_site(card, keys.site):
        raise ForeignCard("this site did not issue the card")
    try:
        uid = _authenticate(card, keys)
        return open_record(*read_files(card), uid, keys)
    except (CardError, FormatError) as error:
        raise CardRefused(str(error)) from error


def select_site(card: Desfire, site: bytes) -> bool:
    """Enter the site's application. False only on the card's own word that it has none."""
    try:
        card.select(application_id(site))
    except NotDesfire:
        return False
    except CardError as error:
        if isinstance(error, Declined) and error.status in (Status.NO_SUCH_APPLICATION, Status.UNKNOWN_COMMAND):
            return False
        raise CardGone(f"{error}; hold it on the reader again") from error
    return True


def read_files(card: Desfire) -> tuple[Seal, bytes]:
    seal = Seal.from_bytes(card.read(File.SEAL, SEAL_BYTES))
    return seal, card.read(File.BODY, seal.body_length)


def _authenticate(card: Desfire, keys: DoorKeys) -> bytes:
    version = card.find_key(KeyNumber.IDENTIFY, {each.version: each.identify for each in keys.generations})
    if version is not None:
        uid = card.uid()
        # The two keys are of one generation, unless the card was pulled while being re-keyed.
        likeliest = sorted(keys.generations, key=lambda each: each.version != version)
        if card.find_key(KeyNumber.READ, {each.version: read_key(each, keys.site, uid) for each in likeliest}):
            return uid
    raise CardRefused("the card's keys are wrong, retired, or newer than those held here")
