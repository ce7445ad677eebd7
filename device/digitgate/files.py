"""Reading files of bounded size, and writing files that survive a power cut."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from digitgate.errors import DigitgateError


def read_limited(path: Path, limit: int) -> bytes:
    try:
        with path.open("rb") as file:
            size = os.fstat(file.fileno()).st_size  # 0 for a pipe
            # A read reserves all that it is asked for, and a small board may have less memory than the limit.
            content = b"" if size > limit else file.read((size or limit) + 1)
    except OSError as error:
        raise DigitgateError(f"cannot read {path}: {error.strerror}") from error
    if max(size, len(content)) > limit:
        raise DigitgateError(f"{path} is over the limit of {limit:,} bytes for a file of its kind")
    return content


@contextmanager
def replacing(path: Path, mode: int = 0o600) -> Iterator[Path]:
    """Yield a draft to fill. It takes the place of `path` whole, or not at all."""
    handle, name = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    draft = Path(name)
    try:
        yield draft
        os.fchmod(handle, mode)
        os.fsync(handle)
        draft.replace(path)
    finally:
        os.close(handle)
        draft.unlink(missing_ok=True)
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)


def write_whole(path: Path, content: bytes, mode: int = 0o600) -> None:
    try:
        with replacing(path, mode) as draft:
            draft.write_bytes(content)
    except OSError as error:
        raise DigitgateError(f"cannot write {path}: {error.strerror}") from error
