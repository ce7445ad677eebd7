"""Turns among the commands and the service that share the fleet's folder."""

import fcntl
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from digitgate.errors import DigitgateError
from digitgate_admin.site.folder import create_file


@contextmanager
def turn(path: Path, *, wait: bool) -> Iterator[bool]:
    """Yields whether the lock is held, which it always is after waiting."""
    with ExitStack() as stack:
        try:
            create_file(path)
            fcntl.flock(stack.enter_context(path.open()), fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
            held = True
        except BlockingIOError:
            held = False
        except OSError as error:
            raise DigitgateError(f"cannot lock {path}: {error.strerror}") from error
        yield held
