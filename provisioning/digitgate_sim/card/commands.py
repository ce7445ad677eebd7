"""What the commands that manage a virtual DESFire do, and who may give them."""

from collections.abc import Callable

from digitgate_sim.card.memory import (
    AES,
    ANYONE,
    FREE_CREATION,
    FREE_LISTING,
    MASTER_CHANGEABLE,
    Fault,
    File,
    Key,
    Memory,
    number,
    require,
)
from digitgate_sim.card.messaging import Clear, Legacy, crc32


class Chip:
    """Each command takes its header and decrypted data as one string of bytes, and returns its reply."""

    def __init__(self, memory: Memory, uid: bytes, version: bytes) -> None:
        self.memory, self.uid, self.version = memory, uid, version
        self.selected = memory.card_level
        self.session = Clear()
        # By instruction: the length of the header, and what to do.
        self.commands: dict[int, tuple[int, Callable[[bytes], bytes | None]]] = {
            0x45: (0, self.key_settings),
            0x51: (0, self.card_uid),
            0x5A: (3, self.select),
            0x60: (0, lambda _: self.version),
            0x64: (1, lambda header: bytes([self.key(header[0]).version])),
            0x6A: (0, self.application_ids),
            0x6E: (0, lambda _: memory.free.to_bytes(3, "little")),
            0xC4: (1, self.change_key),
            0xC7: (0, self.commit),
            0xCA: (5, self.create_application),
            0xCB: (7, lambda header: self.create_file(header, backup=True)),
            0xCD: (7, lambda header: self.create_file(header, backup=False)),
            0xDA: (3, self.delete_application),
            0xDF: (1, self.delete_file),
            0xF5: (1, self.file_settings),
            0xFC: (0, self.format),
        }

    def end_session(self) -> None:
        self.session = Clear()
        for file in self.selected.files.values():
            file.draft = None

    def key(self, key_number: int) -> Key:
        require(key_number < len(self.selected.keys), Fault.KEY_NUMBER)
        return self.selected.keys[key_number]

    def file(self, file_number: int) -> File:
        require(file_number in self.selected.files, Fault.NO_FILE)
        return self.selected.files[file_number]

    def select(self, aid: bytes) -> None:
        self.end_session()
        self.selected = self.memory.card_level
        if any(aid):
            require(aid in self.memory.applications, Fault.NO_APPLICATION)
            self.selected = self.memory.applications[aid]

    def key_settings(self, _: bytes) -> bytes:
        self._master_unless(FREE_LISTING)
        return bytes([self.selected.settings, len(self.selected.keys) | AES * self.selected.aes])

    def card_uid(self, _: bytes) -> bytes:
        require(self.session.key_number is not None, Fault.AUTHENTICATION)
        return self.uid

    def application_ids(self, _: bytes) -> bytes:
        self._master_unless(FREE_LISTING, card_level=True)
        return b"".join(self.memory.applications)

    def create_application(self, header: bytes) -> None:
        self._master_unless(FREE_CREATION, card_level=True)
        self.memory.create_application(header[:3], header[3], header[4] & 0x3F, bool(header[4] & AES))

    def delete_application(self, aid: bytes) -> None:
        self._master_unless(0)
        require(aid in self.memory.applications, Fault.NO_APPLICATION)
        if self.selected is not self.memory.card_level:
            allowed = self.memory.card_level.settings & FREE_CREATION
            require(allowed and self.selected is self.memory.applications[aid], Fault.AUTHENTICATION)
            self.select(bytes(3))
        del self.memory.applications[aid]

    def format(self, _: bytes) -> None:
        self._master_unless(0, card_level=True)
        self.memory.format()

    def create_file(self, header: bytes, backup: bool) -> None:
        self._master_unless(FREE_CREATION, card_level=False)
        self.memory.create_file(self.selected, header[0], backup, header[1], header[2:4], number(header[4:]))

    def delete_file(self, header: bytes) -> None:
        self._master_unless(FREE_CREATION, card_level=False)
        self.file(header[0])
        del self.selected.files[header[0]]

    def file_settings(self, header: bytes) -> bytes:
        self._master_unless(FREE_LISTING, card_level=False)
        file = self.file(header[0])
        return bytes([file.backup, file.mode]) + file.rights + len(file.content).to_bytes(3, "little")

    def commit(self, _: bytes) -> None:
        require(any(file.draft for file in self.selected.files.values()), Fault.NOTHING_TO_COMMIT)
        for file in self.selected.files.values():
            file.content, file.draft = file.draft or file.content, None

    def change_key(self, command: bytes) -> None:
        at_card_level = self.selected is self.memory.card_level
        key_number, data = command[0] & 0x3F if at_card_level else command[0], command[1:]
        key, changer = self.key(key_number), self.selected.settings >> 4 if key_number else 0
        require(key_number or self.selected.settings & MASTER_CHANGEABLE, Fault.PERMISSION)
        require(self.session.key_number == (key_number if changer == ANYONE else changer), Fault.AUTHENTICATION)
        aes = bool(command[0] & AES) if at_card_level else self.selected.aes
        value = data[:16]
        if key_number == self.session.key_number:
            require(len(data) == 16 + aes, Fault.LENGTH)
            self.end_session()
        else:
            require(len(data) == 21 and not isinstance(self.session, Legacy), Fault.LENGTH)
            value = (int.from_bytes(value) ^ int.from_bytes(key.value)).to_bytes(16)
            require(data[17:] == crc32(value), Fault.INTEGRITY)
        key.value, key.version, self.selected.aes = value, data[16] if aes else 0, aes

    def _master_unless(self, setting: int, card_level: bool | None = None) -> None:
        require(card_level in (None, self.selected is self.memory.card_level), Fault.PERMISSION)
        require(self.selected.settings & setting or self.session.key_number == 0, Fault.AUTHENTICATION)
