"""Setting a SANE device to the quickest scan that is good enough. A backend may lack any of the usual options."""

import math
from typing import Any

from digitgate.hardware.messages import DeviceError
from digitgate.hardware.settings import ScannerSettings, Window

# Backends spell these as they like. Best first, in lower case.
PREFERRED = {
    "source": ("flatbed", "normal", "document table"),
    "mode": ("gray", "grey", "true gray", "grayscale", "8 bit gray", "color", "24bit color"),
    "depth": ("8", "16"),
}
RESOLUTIONS = ("resolution", "x-resolution", "y-resolution")
CORNERS = ("br-x", "br-y", "tl-x", "tl-y")  # the far one first, so that the window is never inside out
TYPE_BOOL, TYPE_INT, TYPE_FIXED, TYPE_STRING = range(4)  # SANE_Value_Type
ACCEPTS = {TYPE_BOOL: (bool,), TYPE_INT: (int,), TYPE_FIXED: (int, float), TYPE_STRING: (str,)}
UNIT_PIXEL = 1  # SANE_Unit
WORD = 4  # bytes; a number option that is longer is a table
MM_PER_INCH = 25.4


def configure(device: Any, settings: ScannerSettings) -> float:
    """Returns the height of the window over its width, or 0 if the scanner cannot say."""
    chosen = dict(settings.options)
    for name, preferred in PREFERRED.items():  # in this order, since each can change what the next one allows
        option = settable(device, name)
        offered = {str(value).lower(): value for value in (option and option.constraint) or ()}
        value = chosen.pop(name, next((offered[word] for word in preferred if word in offered), None))
        if value is not None:
            set_option(device, name, value)
    for name in RESOLUTIONS:
        if resolution := settable(device, name):
            set_option(device, name, at_least(settings.dpi, resolution.constraint))
    for corner in CORNERS:  # a backend may start with less than the whole glass
        if (option := settable(device, corner)) and isinstance(option.constraint, tuple):
            set_option(device, corner, option.constraint[corner.startswith("br")])
    for name, value in chosen.items():
        set_option(device, name, value)
    if settings.window:
        set_window(device, settings.window)
    if not all(settable(device, corner) for corner in CORNERS):
        return 0
    (left, top), (right, bottom) = device.area
    return float((bottom - top) / (right - left)) if right > left else 0


def settable(device: Any, name: str) -> Any:
    option = device.opt.get(name.replace("-", "_"))
    return option if option and option.is_active() and option.is_settable() and option.type in ACCEPTS else None


def at_least(dpi: int, constraint: list[float] | tuple[float, float, float] | None) -> float:
    match constraint:
        case list():
            return min((value for value in constraint if value >= dpi), default=max(constraint))
        case (lowest, highest, step):
            stepped = lowest + math.ceil((dpi - lowest) / step) * step if step else dpi
            return min(max(stepped, lowest), highest)
    return dpi


def set_option(device: Any, name: str, value: float | str) -> None:
    option = settable(device, name)
    if not option:
        raise DeviceError(f"the scanner has no option {name!r} that can be set now; `scanimage -A` lists its options")
    if option.type != TYPE_STRING and option.size > WORD:
        raise DeviceError(f"the scanner's option {name!r} is a table of numbers, which cannot be set from here")
    match option.constraint:
        case list():
            allowed, choices = value in option.constraint, "one of " + ", ".join(map(repr, option.constraint))
        case (lowest, highest, _):
            allowed, choices = not isinstance(value, str) and lowest <= value <= highest, f"{lowest:g} to {highest:g}"
        case _ if option.type == TYPE_STRING:
            allowed = len(str(value)) < option.size and max(map(ord, str(value)), default=0) < 256
            choices = f"up to {option.size - 1} Latin-1 characters"
        case _:
            allowed, choices = True, "any value"
    kinds = ACCEPTS[option.type]
    if not allowed or type(value) not in kinds:
        raise DeviceError(f"the scanner's option {name!r} takes {choices} ({kinds[-1].__name__}), not {value!r}")
    setattr(device, option.py_name, value)


def set_window(device: Any, window: Window) -> None:
    edges = (window.left + window.width, window.top + window.height, window.left, window.top)
    for corner, edge in zip(CORNERS, edges, strict=True):
        option = settable(device, corner)
        if not option:
            raise DeviceError("this scanner cannot scan a part of its glass; remove scanner.window")
        per_mm = device.resolution / MM_PER_INCH if option.unit == UNIT_PIXEL else 1
        end = option.constraint[1] / per_mm if isinstance(option.constraint, tuple) else math.inf
        if edge > end + 1:  # A4 is 297 mm, and 296.9 to many backends
            raise DeviceError(f"scanner.window reaches {edge:g} mm, but the glass ends at {end:.0f} mm")
        value = min(edge, end) * per_mm
        set_option(device, corner, int(value) if option.type == TYPE_INT else value)
