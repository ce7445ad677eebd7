"""The names of DESFire's instruction and status bytes."""

from enum import Enum, IntEnum, auto


class Command(IntEnum):
    AUTHENTICATE_DES = 0x1A
    WRITE_DATA = 0x3D
    GET_KEY_SETTINGS = 0x45
    GET_CARD_UID = 0x51
    SELECT_APPLICATION = 0x5A
    GET_VERSION = 0x60
    GET_APPLICATION_IDS = 0x6A
    FREE_MEMORY = 0x6E
    AUTHENTICATE_EV2_FIRST = 0x71
    NEXT_FRAME = 0xAF
    READ_DATA = 0xBD
    CHANGE_KEY = 0xC4
    COMMIT_TRANSACTION = 0xC7
    CREATE_APPLICATION = 0xCA
    CREATE_BACKUP_FILE = 0xCB
    CREATE_STANDARD_FILE = 0xCD
    DELETE_APPLICATION = 0xDA
    GET_FILE_SETTINGS = 0xF5
    FORMAT = 0xFC


class Status(IntEnum):
    OK = 0x00
    OUT_OF_MEMORY = 0x0E
    UNKNOWN_COMMAND = 0x1C
    BAD_CHECKSUM = 0x1E
    NO_SUCH_KEY = 0x40
    WRONG_LENGTH = 0x7E
    FORBIDDEN = 0x9D
    BAD_PARAMETER = 0x9E
    NO_SUCH_APPLICATION = 0xA0
    WRONG_KEY = 0xAE
    MORE = 0xAF
    PAST_THE_END = 0xBE
    INTERRUPTED = 0xCA
    CARD_DISABLED = 0xCD
    TOO_MANY_APPLICATIONS = 0xCE
    ALREADY_EXISTS = 0xDE
    MEMORY_FAULT = 0xEE
    NO_SUCH_FILE = 0xF0


class Protection(Enum):
    """How a command and its reply travel inside a session."""

    PLAIN = auto()
    MAC = auto()
    FULL = auto()
