"""What a daemon on virtual devices is told about them. None leaves the real driver in place."""

from msgspec import Struct


class ClockSetting(Struct):
    offset: float = 0  # seconds ahead of this machine
    vouched_for: bool = True


class Workbench(Struct):
    clock: str  # a file that holds a `ClockSetting`
    pins: str | None  # a folder for the changes of the mock pins
    scanner: list[str] | None  # the drivers' commands
    reader: list[str] | None
