"""Keeps lockdown and lockouts across a restart."""

import zlib
from pathlib import Path

from digitgate.access.lockout import Memory
from digitgate.errors import DigitgateError
from digitgate.files import read_limited, write_whole
from digitgate.formats import FormatError, pack, unpack

LIMIT = 20_000_000


def recall(path: Path) -> Memory:
    if not path.exists():
        return Memory()
    content = read_limited(path, LIMIT)
    if _checksum(content[:-4]) != content[-4:]:
        raise FormatError(f"{path} is damaged")
    return unpack(content[:-4], Memory, str(path))


class MemoryFile:
    def __init__(self, path: Path, saved: Memory | None) -> None:
        self._path, self._saved = path, saved

    def save(self, memory: Memory) -> DigitgateError | None:
        """The error is returned, since the door carries on without its disk and tries again."""
        if memory != self._saved:
            content = pack(memory)
            try:
                write_whole(self._path, content + _checksum(content))
            except DigitgateError as error:
                return error
            self._saved = memory
        return None


def _checksum(content: bytes) -> bytes:
    return zlib.crc32(content).to_bytes(4)
