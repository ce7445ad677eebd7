"""The parts of a door's config that describe its devices."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

Pin = Annotated[int, Meta(ge=0, le=255)]


class ScannerSettings(Struct, frozen=True):
    match: str = ""  # part of the vendor, model or serial number
    dpi: Annotated[int, Meta(ge=60, le=1200)] = 150
    timeout: Annotated[float, Meta(gt=0, le=120)] = 20


class CameraSettings(Struct, frozen=True):
    device: str


class ReaderSettings(Struct, frozen=True):
    match: str = ""  # part of the reader's PC/SC name


class StrikePin(Struct, frozen=True):
    pin: Pin
    unlocks_when: Literal["high", "low"]  # no default: a wrong guess holds the door open


class InputPin(Struct, frozen=True):
    """A dry contact between the pin and ground."""

    pin: Pin
    active_when: Literal["closed", "open"]


class PinSettings(Struct, frozen=True):
    chip: str = ""  # the GPIO chip's label
    strike: StrikePin | None = None
    green: Pin | None = None
    amber: Pin | None = None
    red: Pin | None = None
    buzzer: Pin | None = None
    alarm: Pin | None = None
    exit_button: InputPin | None = None
    door_contact: InputPin | None = None
    tamper: InputPin | None = None
    fire: InputPin | None = None
    presence: InputPin | None = None
