"""The site's application on one card, in whatever state the last issuing, re-keying or wiping left it."""

from digitgate.card.codes import Command, Status
from digitgate.card.desfire import uint24
from digitgate.card.frames import sized
from digitgate.card.layout import File, KeyNumber, application_id
from digitgate.card.reading import CardRefused, read_files
from digitgate.card.record import SEAL_BYTES, Record, Seal, open_record
from digitgate.formats import FormatError
from digitgate_admin.issuing.driver import AES, CARD_LEVEL, DeskDesfire
from digitgate_admin.issuing.keyring import FACTORY, FACTORY_KEY, Keyring

# Nothing can be listed, created or deleted without the write key, and these settings are final.
SETTINGS = bytes([0x01, AES | len(KeyNumber)])
_ENCRYPTED, _NOBODY = 0x03, 0xF
_ACCESS = bytes([_ENCRYPTED, KeyNumber.WRITE << 4 | _NOBODY, KeyNumber.READ << 4 | KeyNumber.WRITE])
_STANDARD, _BACKUP = b"\0", b"\1"


class Application:
    """Made once the application is selected. Making it writes nothing, and leaves a session under the write key."""

    def __init__(self, card: DeskDesfire, ring: Keyring) -> None:
        self.card, self.ring = card, ring
        self.id = application_id(ring.keys.site)
        self.versions: dict[KeyNumber, int] = {}
        self.candidates = {KeyNumber.IDENTIFY: ring.identify()}
        self._find(KeyNumber.IDENTIFY)
        self.uid = card.uid()
        self.candidates |= {KeyNumber.READ: ring.read(self.uid), KeyNumber.WRITE: ring.write(self.uid)}
        self._find(KeyNumber.READ)
        self._find(KeyNumber.WRITE)
        if card.send(Command.GET_KEY_SETTINGS)[:2] != SETTINGS:
            raise CardRefused("someone else made the application that has this site's number; use another card")
        self.seal_size = self._file_size(File.SEAL, _BACKUP)
        self.body_size = self._file_size(File.BODY, _STANDARD)

    def read(self) -> tuple[Record, Seal, bytes]:
        # Stolen door keys are enough to emulate a card and its record, but not its write key. Such a copy must
        # not get new keys by claiming to have the factory's.
        if FACTORY in self.versions.values() or not self.body_size:
            raise CardRefused("the card holds no record: its issuing did not finish")
        try:
            seal, body = read_files(self.card)
            return open_record(seal, body, self.uid, self.ring.every_generation), seal, body
        except FormatError as error:
            raise CardRefused(str(error)) from error

    def renew_keys(self) -> None:
        newest = self.ring.keys.newest
        for number in (KeyNumber.READ, KeyNumber.IDENTIFY):
            if self.versions[number] != newest:
                keys = self.candidates[number]
                self.card.change_other_key(number, keys[self.versions[number]], keys[newest], newest)
        if self.versions[KeyNumber.WRITE] != newest:
            self.card.change_session_key(KeyNumber.WRITE, self.candidates[KeyNumber.WRITE][newest], newest)
            self._find(KeyNumber.WRITE)
        self.versions = dict.fromkeys(KeyNumber, newest)

    def create_missing_files(self, body_size: int) -> None:
        if not self.seal_size:
            self.card.send(Command.CREATE_BACKUP_FILE, bytes([File.SEAL]) + _ACCESS + uint24(SEAL_BYTES))
        if not self.body_size:
            self.card.send(Command.CREATE_STANDARD_FILE, bytes([File.BODY]) + _ACCESS + uint24(body_size))

    def write_seal(self, packed: bytes) -> None:
        self.card.write(File.SEAL, packed)
        self.card.send(Command.COMMIT_TRANSACTION)

    def claim_card(self) -> None:
        """Give the card itself the newest master key, unless it has one of someone else's. Leaves the application."""
        newest, keys = self.ring.keys.newest, self.ring.card_master(self.uid)
        self.card.select(CARD_LEVEL)
        if self.card.replace_des_master_key(keys[newest], newest):
            return
        if self.card.find_key(0, keys) not in (None, newest):
            self.card.change_session_key(AES, keys[newest], newest)

    def format_card(self) -> bool:
        """Make the card blank, for any site to use. False if its master key is someone else's."""
        self.card.select(CARD_LEVEL)
        # The key goes first: once the application is gone, nothing tells the UID of a card with a random one.
        if not self.card.replace_des_master_key(FACTORY_KEY, FACTORY):
            if self.card.find_key(0, self.ring.card_master(self.uid)) is None:
                return False
            self.card.change_session_key(AES, FACTORY_KEY, FACTORY)
        self.card.authenticate(0, FACTORY_KEY)
        self.card.send(Command.FORMAT)
        return True

    def enter(self) -> None:
        self.card.select(self.id)
        self._find(KeyNumber.WRITE)

    def _find(self, number: KeyNumber) -> None:
        version = self.card.find_key(number, self.candidates[number])
        if version is None:
            raise CardRefused(
                "the card has this site's application, under keys that are not held here; "
                "if the keys were rotated at another desk, use that one"
            )
        self.versions[number] = version

    def _file_size(self, file: File, kind: bytes) -> int:
        settings = self.card.ask(Command.GET_FILE_SETTINGS, bytes([file]), unless=Status.NO_SUCH_FILE)
        if settings is None:
            self._find(KeyNumber.WRITE)  # the refusal ended the session
            return 0
        if settings[:4] != kind + _ACCESS:
            raise CardRefused("someone else made a file in this site's application; use another card")
        return int.from_bytes(sized(settings[4:7], 3), "little")
