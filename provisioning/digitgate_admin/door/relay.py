"""Carrying the control socket over standard input and output, which is how SSH reaches it."""

import os
import socket
import threading
from contextlib import suppress

CHUNK = 1 << 18


def relay_stdio(door: socket.socket) -> None:
    """Returns when the door hangs up, which it does once the other side has."""
    door.settimeout(None)
    threading.Thread(target=_to_door, args=[door], daemon=True).start()
    with suppress(ConnectionError), open(1, "wb", closefd=False) as output:
        while chunk := door.recv(CHUNK):
            output.write(chunk)
            output.flush()


def _to_door(door: socket.socket) -> None:
    with suppress(OSError):
        while chunk := os.read(0, CHUNK):
            door.sendall(chunk)
    with suppress(OSError):
        door.shutdown(socket.SHUT_WR)
