"""The child of a virtual device: it passes messages between its parent and the process that hosts the device."""

import os
import select
import socket
import sys
from contextlib import suppress

from digitgate.hardware.messages import LARGEST_MESSAGE


def carry(parent: socket.socket, host: socket.socket) -> None:
    while True:
        source = select.select([parent, host], [], [])[0][0]
        message, memfds, _, _ = socket.recv_fds(source, LARGEST_MESSAGE, 1)
        if not message:
            return
        socket.send_fds(host if source is parent else parent, [message], memfds)
        for memfd in memfds:
            os.close(memfd)


if __name__ == "__main__":
    with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as device, suppress(OSError):
        device.connect(sys.argv[1])
        carry(socket.socket(fileno=0), device)
