"""An access panel to try a door against: libosdp's own control panel, on a pseudo-terminal."""

import os
import re
import select
import tty
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import osdp

_REFUSAL = re.compile(rb"\x53\x80\x09\x00.\x41\x06", re.DOTALL)  # osdp_NAK: encryption is required


class Cable(osdp.Channel):
    """The panel's end. The door opens `port`."""

    def __init__(self) -> None:
        self.near, self._far = os.openpty()
        tty.setraw(self._far)
        os.set_blocking(self.near, False)
        self.port = os.ttyname(self._far)
        self.cut = False  # while set, nothing that the panel sends arrives
        self.said: list[bytes] = []  # each frame that the panel has sent
        self.heard = bytearray()  # all that the door has sent

    def read(self, max_bytes: int) -> bytes:
        data = os.read(self.near, max_bytes) if select.select([self.near], [], [], 0)[0] else b""
        self.heard += data
        return data

    @property
    def was_refused(self) -> bool:
        """Whether the door has turned down a command in clear."""
        return bool(_REFUSAL.search(self.heard))

    def write(self, buf: bytes) -> int:
        self.said.append(buf)
        if not self.cut:
            with suppress(BlockingIOError):
                os.write(self.near, buf)
        return len(buf)

    def flush(self) -> None:
        self.read(4096)

    def close(self) -> None:
        os.close(self.near)
        os.close(self._far)


@contextmanager
def control_panel(cable: Cable, key: bytes | None) -> Iterator[osdp.ControlPanel]:
    """It does not insist on Secure Channel: where `key` fails it tries the published default, then talks in clear."""
    panel = osdp.ControlPanel([osdp.PDInfo(0, cable, key)], osdp.LogLevel.Emergency)
    panel.start()
    try:
        yield panel
    finally:
        panel.teardown()
