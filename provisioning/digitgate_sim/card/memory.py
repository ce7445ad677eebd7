"""What a virtual DESFire keeps without power, and the ways in which it says no."""

from dataclasses import dataclass, field
from enum import IntEnum

BLOCK = 32
ANYONE, NOBODY = 0xE, 0xF
PLAIN, MACED, ENCRYPTED = 0, 1, 3
MASTER_CHANGEABLE, FREE_LISTING, FREE_CREATION = 1, 2, 4
AES = 0x80


class Fault(IntEnum):
    NOTHING_TO_COMMIT = 0x0C
    MEMORY = 0x0E
    COMMAND = 0x1C
    INTEGRITY = 0x1E
    KEY_NUMBER = 0x40
    LENGTH = 0x7E
    PERMISSION = 0x9D
    PARAMETER = 0x9E
    NO_APPLICATION = 0xA0
    AUTHENTICATION = 0xAE
    BOUNDARY = 0xBE
    ABORTED = 0xCA
    DUPLICATE = 0xDE
    NO_FILE = 0xF0


class Refusal(Exception):
    def __init__(self, fault: Fault) -> None:
        self.fault = fault


def require(condition: object, fault: Fault) -> None:
    if not condition:
        raise Refusal(fault)


def number(field: bytes) -> int:
    return int.from_bytes(field, "little")


@dataclass
class Key:
    value: bytes = bytes(16)
    version: int = 0


@dataclass
class File:
    backup: bool
    mode: int
    rights: bytes
    content: bytearray
    draft: bytearray | None = None  # a backup file's writes, until they are committed

    def keys_for(self, writing: bool) -> set[int]:
        return {self.rights[0] >> 4, self.rights[1] & 0xF if writing else self.rights[1] >> 4}


@dataclass
class Application:
    """Or the card level, which has one key and no files."""

    settings: int
    aes: bool
    keys: list[Key]
    files: dict[int, File] = field(default_factory=dict)
    files_ever: int = 0


class Memory:
    def __init__(self, size: int) -> None:
        self.size = self.free = size
        self.card_level = Application(0x0F, aes=False, keys=[Key()])
        self.applications: dict[bytes, Application] = {}

    def create_application(self, aid: bytes, settings: int, key_count: int, aes: bool) -> Application:
        require(any(aid) and 1 <= key_count <= 14, Fault.PARAMETER)
        require(aid not in self.applications, Fault.DUPLICATE)
        self._take(96 if key_count <= 2 else 160 if key_count <= 5 else 352)
        self.applications[aid] = Application(settings, aes, [Key() for _ in range(key_count)])
        return self.applications[aid]

    def create_file(self, within: Application, file: int, backup: bool, mode: int, rights: bytes, size: int) -> None:
        require(file < 32 and size and mode in (PLAIN, MACED, ENCRYPTED), Fault.PARAMETER)
        require(file not in within.files, Fault.DUPLICATE)
        directory = 0 if within.files_ever % 2 else BLOCK
        self._take(directory + (size + -size % BLOCK) * (2 if backup else 1))
        within.files[file] = File(backup, mode, rights, bytearray(size))
        within.files_ever += 1

    def format(self) -> None:
        """The only thing that gives memory back."""
        self.applications.clear()
        self.free = self.size

    def _take(self, size: int) -> None:
        require(size <= self.free, Fault.MEMORY)
        self.free -= size
