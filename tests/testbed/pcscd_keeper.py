"""Runs pcscd inside new mount and network namespaces, and hands out sockets that can reach vpcd in there.

Arguments: the folder that stands for /run/pcscd, then pcscd's command. It ends when its standard input closes.
"""

import fcntl
import socket
import struct
import subprocess
import sys
from pathlib import Path

SIOCSIFFLAGS, IFF_UP = 0x8914, 1

folder, *command = sys.argv[1:]
subprocess.run(["mount", "-n", "-t", "tmpfs", "none", "/run"], check=True)
Path("/run/pcscd").mkdir()
subprocess.run(["mount", "-n", "--bind", folder, "/run/pcscd"], check=True)
if Path("/usr/lib/pcsc").exists():  # leave the machine's real readers alone
    subprocess.run(["mount", "-n", "-t", "tmpfs", "none", "/usr/lib/pcsc"], check=True)
with socket.socket() as any_socket:
    fcntl.ioctl(any_socket, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))

if "--disable-polkit" in subprocess.run([command[0], "--help"], capture_output=True, text=True).stdout:
    command.append("--disable-polkit")
with subprocess.Popen(command, stdin=subprocess.DEVNULL) as pcscd, socket.socket(fileno=0) as test:
    try:
        while test.recv(1):
            with socket.socket() as inside:
                socket.send_fds(test, [b"."], [inside.fileno()])
    finally:
        pcscd.kill()
