"""Reaching a door's control socket, on this machine or through SSH."""

import os
import shlex
import socket
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from digitgate.audit import printable
from digitgate_admin.control import DoorConnection, DoorUnreachable
from digitgate_admin.site.doors import Door

# Doors are asked side by side, so ssh cannot prompt. It notices a dead link within 20 s.
_OPTIONS = ("BatchMode=yes", "ConnectTimeout=10", "ServerAliveInterval=5", "ServerAliveCountMax=3")
_SSH_FAILED = 255


def ssh_command(destination: str, *remote: str) -> list[str]:
    """DIGITGATE_SSH replaces `ssh`, as in `ssh -F door-hosts.conf`."""
    program = shlex.split(os.environ.get("DIGITGATE_SSH") or "ssh")
    return [*program, "-T", *(f"-o{option}" for option in _OPTIONS), "--", destination, shlex.join(remote)]


def complaint(door: Door, status: int | None, stderr: bytes) -> str:
    """What a failed command on a door said, fit to print."""
    lines = [line.strip() for line in stderr.decode(errors="replace").splitlines() if line.strip()]
    said = printable(lines[-1].removeprefix("Error: ")[:300]) if lines else ""
    if door.ssh and status == _SSH_FAILED:
        return f"{said or 'the connection dropped'} ('ssh {door.ssh}' must log in without a question)"
    return said


@contextmanager
def reach(door: Door) -> Iterator[DoorConnection]:
    if not door.ssh:
        if not door.socket:
            raise DoorUnreachable("it has no SSH address: give one with 'digitgate site door move'")
        with DoorConnection.local(Path(door.socket)) as connection:
            yield connection
        return
    ours, theirs = socket.socketpair()
    with DoorConnection(ours) as connection:
        try:
            with theirs:
                command = ssh_command(door.ssh, "digitgate", "door", "relay")
                ssh = subprocess.Popen(command, stdin=theirs.fileno(), stdout=theirs.fileno(), stderr=subprocess.PIPE)
        except OSError as error:
            raise DoorUnreachable(f"cannot run ssh ({error.strerror}): install openssh-client") from error
        with ssh:
            try:
                yield connection
            except DoorUnreachable as error:
                try:
                    said = ssh.communicate(timeout=2)[1]
                except subprocess.TimeoutExpired:
                    said = b""
                raise DoorUnreachable(complaint(door, ssh.returncode, said) or str(error)) from error
            finally:
                ssh.kill()
