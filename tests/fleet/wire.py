"""The network between one door and the broker."""

import select
import socket
import threading
import time
from contextlib import suppress

from digitgate_sim.broker import LOOPBACK


class Wire(threading.Thread):
    """The door connects to `port`. While it is `plugged`, each burst of bytes arrives after `delay` seconds."""

    def __init__(self, broker_port):
        super().__init__(daemon=True)
        self._listener, self._broker_port = socket.create_server((LOOPBACK, 0)), broker_port
        self.port, self.plugged, self.delay = self._listener.getsockname()[1], True, 0
        self.start()

    def run(self):
        while self._listener.fileno() >= 0:
            with suppress(OSError), self._listener.accept()[0] as door:
                if self.plugged:
                    self._carry(door)

    def close(self):
        self._listener.shutdown(socket.SHUT_RDWR)  # which ends a waiting `accept`
        self._listener.close()

    def _carry(self, door):
        with socket.create_connection((LOOPBACK, self._broker_port)) as broker:
            while True:
                for end in select.select([door, broker], [], [])[0]:
                    time.sleep(self.delay)
                    if not (data := end.recv(1_000_000)) or not self.plugged:
                        return
                    (broker if end is door else door).sendall(data)
