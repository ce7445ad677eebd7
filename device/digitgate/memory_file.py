"""A file that has no name and lives in memory."""

import ctypes
import os
from typing import BinaryIO

_CLOSE_ON_EXEC = 1


def memory_file(label: str) -> BinaryIO:
    """Through the C library, since Pythons built to run on any Linux, such as conda's, lack `os.memfd_create`."""
    descriptor = ctypes.CDLL(None, use_errno=True).memfd_create(label.encode(), _CLOSE_ON_EXEC)
    if descriptor < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return os.fdopen(descriptor, "wb")
