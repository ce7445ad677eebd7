"""Doors as a desk meets them: with a stand-in for the root-run key installer, and behind a real sshd."""

import os
import shlex
import socket
import subprocess
import sys
import threading
from contextlib import contextmanager
from pathlib import Path

from tests.system.hands import hand
from tests.system.rig import RealDoor
from tests.testbed.servers import SSHD, server_env
from tests.testbed.waiting import wait_for

SUDO = """#!/bin/sh
[ "$*" = "-n /usr/local/sbin/digitgate-credential door.keys" ] || { echo "sudo: a password is required" >&2; exit 1; }
[ -S "$DIGITGATE_SOCKET" ] || exit 1
[ -e "$DIGITGATE_SOCKET.no-sudo" ] && { echo "sudo: a password is required" >&2; exit 1; }
cat > "$DIGITGATE_SOCKET.draft" && mv "$DIGITGATE_SOCKET.draft" "$DIGITGATE_SOCKET.keys"
while [ -e "$DIGITGATE_SOCKET.keys" ]; do sleep 0.02; done
"""
# The server runs as `admin`, whom only its own namespaces know. As root it would need a system user and /run/sshd.
AS_ADMIN = 'mount --bind "$0" /etc/passwd && exec unshare --map-user=1000 --map-group=1000 "$@"'


def path_with_sudo(folder):
    (folder / "bin").mkdir(exist_ok=True)
    (folder / "bin/sudo").write_text(SUDO)
    (folder / "bin/sudo").chmod(0o755)
    return os.pathsep.join([str(folder / "bin"), str(Path(sys.executable).parent), os.environ["PATH"]])


class InstalledDoor(RealDoor):
    """It restarts with whatever keys the stand-in `sudo` is given."""

    def __enter__(self):
        super().__enter__()
        done = threading.Event()
        installer = threading.Thread(target=self._install, args=[done])
        installer.start()
        self._open.callback(installer.join)
        self._open.callback(done.set)
        return self

    def jump_to(self, moment):
        """A clock that has jumped is not trusted until it is next checked."""
        self.set_clock(moment)
        self.until(lambda: self.status().clock_trusted)

    def _install(self, done):
        incoming = Path(f"{self.socket}.keys")
        while not done.wait(0.02):
            if incoming.exists():
                try:
                    (self.credentials / "door.keys").write_bytes(incoming.read_bytes())
                    self.restart()
                finally:
                    incoming.unlink()


@contextmanager
def sitting(door, card, people):
    """The card comes once a command has borrowed the reader. Any sooner, the door would take it for an entry."""
    ended = threading.Event()

    def lay_card():
        while card and not ended.wait(0.02):
            if door.status().lent:
                door.pad.present(card)
                return

    if people:
        door.glass.lay(*(hand(person, place % 3) for place, person in enumerate(people)))
    holder = threading.Thread(target=lay_card)
    holder.start()
    try:
        yield
    finally:
        ended.set()
        holder.join()
        door.pad.remove()
        door.until(lambda: not door.status().lent)


class SshServer:
    """On loopback, as the host `alias` of the client config `.config`. Its logins find `door`'s socket."""

    def __init__(self, folder, door, alias):
        self._folder, self._alias, self.config = folder, alias, folder / "ssh_config"
        folder.mkdir()
        for key in ("host", "user"):
            subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / key], check=True)
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self._port = probe.getsockname()[1]
        self.serve(door)
        (folder / "known_hosts").write_text(f"{alias} {(folder / 'host.pub').read_text()}")
        self.config.write_text(
            f"Host *\n HostName 127.0.0.1\n Port {self._port}\n User admin\n HostKeyAlias {alias}\n"
            f" IdentityFile {folder}/user\n IdentitiesOnly yes\n IdentityAgent none\n"
            f" UserKnownHostsFile {folder}/known_hosts\n GlobalKnownHostsFile /dev/null\n"
            " KexAlgorithms curve25519-sha256\n"
        )
        (folder / "sshd_config").write_text(
            f"ListenAddress 127.0.0.1:{self._port}\nHostKey {folder}/host\nAuthorizedKeysFile {folder}/user.pub\n"
            f"PidFile none\nStrictModes no\nUsePAM no\nPasswordAuthentication no\nForceCommand sh {folder}/login\n"
        )
        (folder / "passwd").write_text(f"admin:*:1000:1000::{folder}:/bin/sh\n")
        self.env = {"DIGITGATE_SSH": f"ssh -F {self.config}"}

    def serve(self, door, relay='eval "$SSH_ORIGINAL_COMMAND"'):
        path = shlex.quote(path_with_sudo(self._folder))
        (self._folder / "login").write_text(f"export PATH={path} DIGITGATE_SOCKET={door.socket}\n{relay}\n")

    def start(self):
        log = self._folder / "sshd.log"
        log.unlink(missing_ok=True)
        private = ["unshare", "-rm", "sh", "-c", AS_ADMIN, self._folder / "passwd"]
        sshd = [SSHD, "-D", "-E", log, "-f", self._folder / "sshd_config"]
        self._process = subprocess.Popen([*private, *sshd], env=server_env())
        wait_for(lambda: self._process.poll() is not None or (log.exists() and "listening" in log.read_text()), "sshd")
        assert self._process.poll() is None, log.read_text()

    def stop(self):
        self._process.terminate()
        self._process.wait()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
