"""The parts of a door's config that describe its devices."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

Pin = Annotated[int, Meta(ge=0, le=255)]
Name = Annotated[str, Meta(max_length=200)]
Timeout = Annotated[float, Meta(gt=0, le=120)]  # seconds
Millimetres = Annotated[float, Meta(ge=0, le=1000)]
Pixels = Annotated[int, Meta(ge=0, le=10_000)]


class Window(Struct, frozen=True):
    """A part of the glass, in millimetres from the corner where a scan starts."""

    width: Annotated[float, Meta(ge=20, le=1000)]
    height: Annotated[float, Meta(ge=20, le=1000)]
    left: Millimetres = 0
    top: Millimetres = 0


class ScannerSettings(Struct, frozen=True):
    backend: Annotated[str, Meta(pattern=r"\A[a-z0-9_]{0,40}\Z")] = ""  # the only SANE backend to load
    match: Name = ""  # part of the vendor, model or serial number
    dpi: Annotated[int, Meta(ge=60, le=1200)] = 150  # the lowest resolution to accept
    window: Window | None = None  # the whole glass
    options: Annotated[dict[Name, bool | int | float | Name], Meta(max_length=50)] = {}  # as `scanimage -A` names them
    timeout: Timeout = 20


class Crop(Struct, frozen=True):
    """A part of a camera's frame, in pixels from its top left corner."""

    width: Annotated[int, Meta(ge=16, le=10_000)]
    height: Annotated[int, Meta(ge=16, le=10_000)]
    left: Pixels = 0
    top: Pixels = 0


class CameraSettings(Struct, frozen=True):
    device: Name  # best a path under /dev/v4l/by-id/, which outlasts replugging
    frame: tuple[Pixels, Pixels] | None = None  # width and height; otherwise the camera's own choice
    crop: Crop | None = None
    timeout: Timeout = 5


class ReaderSettings(Struct, frozen=True):
    match: Name = ""  # part of the reader's PC/SC name
    timeout: Timeout = 3  # for one exchange with a card


class StrikePin(Struct, frozen=True):
    pin: Pin
    unlocks_when: Literal["high", "low"]  # no default: a wrong guess holds the door open


class InputPin(Struct, frozen=True):
    """A dry contact between the pin and ground."""

    pin: Pin
    active_when: Literal["closed", "open"]


class PinSettings(Struct, frozen=True):
    chip: Name = ""  # the GPIO chip's label; otherwise the chip behind a Raspberry Pi's header
    debounce: Annotated[float, Meta(ge=0.001, le=1)] = 0.03  # seconds that a contact must rest to count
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

    def __post_init__(self) -> None:
        users: dict[int, str] = {}
        for name in self.__struct_fields__:
            value = getattr(self, name)
            pin = value.pin if isinstance(value, StrikePin | InputPin) else value
            if name != "debounce" and isinstance(pin, int) and users.setdefault(pin, name) != name:
                raise ValueError(f"{users[pin]} and {name} are both on pin {pin}")
