"""The RS-485 adapter, as libosdp's channel."""

import os
import select
import termios
import time
from collections.abc import Iterator
from contextlib import contextmanager

import serial
from osdp import Channel

from digitgate.hardware.panel.settings import PanelSettings

_REPLY_TIME = 0.2  # seconds; a later reply is of no use


class Port(Channel):
    """libosdp calls this from C, where an exception would be lost. A failure is kept for `wait` to raise."""

    def __init__(self, settings: PanelSettings) -> None:
        self._failure = ""  # not the exception, whose traceback would make a cycle through C that is never freed
        with self._keeping_failure():
            self._serial = serial.Serial(
                settings.port, settings.baud, timeout=0, write_timeout=_REPLY_TIME, exclusive=True
            )
        self._raise_failure()
        self.replies = 0
        self._last = self._perishable = b""
        self._deadline = 0.0

    def repeat_only_until(self, deadline: float) -> None:
        """libosdp sends its last reply again whenever the panel asks. This one must not go out late."""
        self._perishable, self._deadline = self._last, deadline

    def wait(self, seconds: float) -> None:
        """Until bytes arrive, so that a poll is answered at once."""
        self._raise_failure()
        select.select([self._serial], [], [], seconds)

    def read(self, max_bytes: int) -> bytes:
        with self._keeping_failure():
            return self._serial.read(max_bytes)
        return b""

    def write(self, buf: bytes) -> int:
        if buf != self._perishable or time.monotonic() < self._deadline:
            self._last, self.replies = buf, self.replies + 1
            with self._keeping_failure():
                self._serial.write(buf)
        return len(buf)  # or libosdp would offer it again, later

    def flush(self) -> None:
        with self._keeping_failure():
            self._serial.reset_input_buffer()

    def close(self) -> None:
        with self._keeping_failure():
            if self._failure:  # closing would wait for these bytes, and might yet send them
                self._serial.reset_output_buffer()
        self._serial.close()

    def _raise_failure(self) -> None:
        if self._failure:
            raise OSError(self._failure)

    @contextmanager
    def _keeping_failure(self) -> Iterator[None]:
        try:
            yield
        except (OSError, termios.error) as error:
            self._failure = os.strerror(error.errno) if isinstance(error, OSError) and error.errno else str(error)
