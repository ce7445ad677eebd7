"""Takes the place of gpiod's system calls, on the files of tests/testbed/gpio.py. Its types are the real gpiod's."""

import errno
import fcntl
import os
import sys
import time
from contextlib import nullcontext
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace

__path__ = [str(Path(folder, "gpiod")) for folder in sys.path if Path(folder, "gpiod/line.py").exists()]
line = import_module("gpiod.line")
LineSettings = import_module("gpiod.line_settings").LineSettings
ChipInfo = import_module("gpiod.chip_info").ChipInfo


def _folder(path):
    return Path(os.environ["GPIO_STANDIN"], Path(path).name)


def is_gpiochip_device(path):
    return _folder(path).is_dir()


def Chip(path):
    info = ChipInfo(Path(path).name, (_folder(path) / "label").read_text(), len(list(_folder(path).glob("*.edges"))))
    return nullcontext(SimpleNamespace(get_info=lambda: info))


class request_lines:
    def __init__(self, path, config, consumer=None):
        [(self._number, self._settings)] = config.items()
        self._levels = (_folder(path) / f"{self._number}.levels").open("a+b", buffering=0)
        try:
            fcntl.flock(self._levels, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            self._levels.close()
            raise OSError(errno.EBUSY, os.strerror(errno.EBUSY)) from None
        self.fd = os.open(_folder(path) / f"{self._number}.edges", os.O_RDWR)
        if self._settings.direction == line.Direction.OUTPUT:
            self.set_value(self._number, self._settings.output_value)

    def __bool__(self):
        return not self._levels.closed

    def set_value(self, number, value):
        assert (number, self._settings.direction) == (self._number, line.Direction.OUTPUT)
        self._levels.write(f"{time.monotonic()} {value.value}\n".encode())

    def get_value(self, number):
        assert number == self._number
        size = os.fstat(self._levels.fileno()).st_size
        if size:
            return line.Value(int(os.pread(self._levels.fileno(), 1, size - 2)))
        return line.Value(int(self._settings.bias == line.Bias.PULL_UP))

    def read_edge_events(self):
        assert self._settings.edge_detection == line.Edge.BOTH
        return list(os.read(self.fd, 4096))

    def release(self):
        self._levels.close()
        os.close(self.fd)
