"""The real command on a real terminal."""

import os
import pty
import re
import select
import subprocess
import sys
import time
from pathlib import Path

import psutil

from tests.testbed.waiting import wait_for

DIGITGATE = str(Path(sys.executable).with_name("digitgate"))


class Terminal:
    def __init__(self, *arguments, program=(DIGITGATE,)):
        self._ours, theirs = pty.openpty()
        # A test run in the background ignores Ctrl-C, and one under nohup a hang-up. A login ignores neither.
        command = ["setsid", "--ctty", "env", "--default-signal", *program, *map(str, arguments)]
        self.process = subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs)
        os.close(theirs)
        self.shown, self._seen = "", 0

    def expect(self, text):
        deadline = time.monotonic() + 60
        while text not in self.shown[self._seen :]:
            assert time.monotonic() < deadline and self._read(), f"no {text!r} in:\n{self.shown}"  # noqa: PT018
        self._seen = self.shown.index(text, self._seen) + len(text)

    def answer(self, prompt, keys):
        self.expect(prompt)
        os.write(self._ours, f"{keys}\n".encode())

    def converse(self, answers):
        """Answer each prompt that a pattern knows, until the command ends. Returns its exit status."""
        deadline = time.monotonic() + 200
        while self._read():
            assert time.monotonic() < deadline, f"it is still running, after:\n{self.shown}"
            for prompt, keys in answers.items():
                if re.search(f"(?:{prompt})\\Z", self.shown[self._seen :]):
                    self._seen = len(self.shown)
                    os.write(self._ours, f"{keys}\n".encode())
        return self.finish()

    def ctrl_c(self):
        # Python misses a signal that comes in the microseconds between showing a prompt and starting to read.
        wait_for(lambda: psutil.Process(self.process.pid).status() == psutil.STATUS_SLEEPING, "the prompt")
        os.write(self._ours, b"\x03")

    def hang_up(self):
        """As when an SSH connection drops."""
        os.close(self._ours)
        self._ours = None

    def finish(self):
        deadline = time.monotonic() + 60
        while self._ours is not None and self._read():
            assert time.monotonic() < deadline, f"it is still running, after:\n{self.shown}"
        assert "Traceback" not in self.shown
        return self.process.wait(60)

    def _read(self):
        try:
            if select.select([self._ours], [], [], 1)[0]:
                self.shown += os.read(self._ours, 65536).decode(errors="replace")
        except OSError:
            return False
        return True

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        if self._ours is not None:
            self.hang_up()
