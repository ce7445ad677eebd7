"""A real Mosquitto on loopback, run on the files that `digitgate fleet` writes."""

import getpass
import re
import signal
import socket
import subprocess
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Self

from digitgate.errors import DigitgateError

LOOPBACK = "127.0.0.1"
PATIENCE = 60.0  # seconds


def free_port() -> int:
    with socket.create_server((LOOPBACK, 0)) as listener:
        return int(listener.getsockname()[1])


class LoopbackBroker:
    """`folder` stands for /etc/mosquitto, and its main config says what Debian's does."""

    def __init__(self, program: Path, folder: Path, env: Mapping[str, str] | None = None) -> None:
        self.folder, self.output = folder, folder / "output.txt"
        self._program, self._env = program, env

    def start(self) -> None:
        config = self.folder / "mosquitto.conf"
        settings = f"user {getpass.getuser()}\npersistence true\npersistence_location {self.folder}/\n"
        config.write_text(f"{settings}include_dir {self.folder}/conf.d\n")
        with self.output.open("wb") as output:
            self.process = subprocess.Popen([self._program, "-c", config], stdout=output, stderr=output, env=self._env)
        self._await(" running", 1)

    def reload(self) -> None:
        before = self.output.read_text().count("Reloading config")
        self.process.send_signal(signal.SIGHUP)
        self._await("Reloading config", before + 1)
        # It ignores a signal that comes while it reloads, and serves no connection until it is done.
        port = re.findall(r"listen socket on port (\d+)", self.output.read_text())[0]
        with socket.create_connection((LOOPBACK, port), PATIENCE) as probe:
            probe.shutdown(socket.SHUT_WR)
            probe.recv(1)

    def stop(self) -> None:
        self.process.kill()
        self.process.wait()

    def _await(self, words: str, times: int) -> None:
        deadline = time.monotonic() + PATIENCE
        while self.output.read_text().count(words) < times:
            if self.process.poll() is not None or time.monotonic() > deadline:
                self.stop()
                raise DigitgateError(f"the broker failed:\n{self.output.read_text()[-2000:]}")
            time.sleep(0.01)

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
