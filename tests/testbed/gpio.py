"""A GPIO chip made of files, for the stand-in gpiod in standin/. Like a Pi, it keeps levels when a process dies."""

import os
import tempfile
import time
from pathlib import Path

STANDIN = Path(__file__).with_name("standin")


class Board:
    def __init__(self, label="pinctrl-bcm2711", number=0):
        self.label = label
        self._temporary = tempfile.TemporaryDirectory(prefix="gpio-")
        self.folder = Path(self._temporary.name)
        self.env = {"GPIO_STANDIN": str(self.folder), "PYTHONPATH": str(STANDIN)}
        self._chip = self.folder / f"gpiochip{number}"
        self.add_chip(label, number)

    def add_chip(self, label, number):
        chip = self.folder / f"gpiochip{number}"
        chip.mkdir()
        (chip / "label").write_text(label)
        for pin in range(28):
            (chip / f"{pin}.levels").touch()
            os.mkfifo(chip / f"{pin}.edges")

    def history(self, pin):
        """Each change of level as (monotonic time, 0 or 1), from the first level that the line was given."""
        changes = []
        for line in (self._chip / f"{pin}.levels").read_text().split("\n")[:-1]:
            when, level = line.split()
            if not changes or changes[-1][1] != int(level):
                changes.append((float(when), int(level)))
        return changes

    def level(self, pin):
        """None until the line is first driven."""
        return next((level for _, level in reversed(self.history(pin))), None)

    def close_contact(self, pin):
        self._drive(pin, 0)

    def open_contact(self, pin):
        self._drive(pin, 1)

    def _drive(self, pin, level):
        with (self._chip / f"{pin}.levels").open("a") as levels:
            levels.write(f"{time.monotonic()} {level}\n")
        with (self._chip / f"{pin}.edges").open("r+b", buffering=0) as edges:
            edges.write(b".")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._temporary.cleanup()
