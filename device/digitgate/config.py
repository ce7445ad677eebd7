"""A door's TOML config, read into typed settings."""

import difflib
import os
import tomllib
from pathlib import Path
from typing import Annotated, Any, TypeVar, get_args

import msgspec
from msgspec import Meta, Struct, field

from digitgate.access.roster import Mode
from digitgate.access.settings import DoorSettings, Timing
from digitgate.audit import printable
from digitgate.errors import DigitgateError
from digitgate.files import read_limited
from digitgate.hardware.panel.settings import PanelSettings
from digitgate.hardware.settings import CameraSettings, PinSettings, ReaderSettings, ScannerSettings
from digitgate.runtime.fleet.settings import FleetSettings
from digitgate.runtime.protocol import DEFAULT_SOCKET

S = TypeVar("S", bound=Struct)
DEFAULT_CONFIG = Path("/etc/digitgate/door.toml")
CONFIG_LIMIT = 100_000
DOOR_NAME = r"\A[a-z0-9][a-z0-9-]{0,39}\Z"
AbsolutePath = Annotated[str, Meta(pattern=r"\A/[^\x00]*\Z")]
PATTERN_ADVICE = {
    "name": "use up to 40 lower-case letters, digits and hyphens",
    "scanner.backend": "give the lower-case word before the colon in `scanimage -L`",
    "paths.": "give a full path, starting with /",
}


class ConfigError(DigitgateError):
    pass


class Paths(Struct, frozen=True):
    state: AbsolutePath = "/var/lib/digitgate"
    socket: AbsolutePath = DEFAULT_SOCKET
    credentials: AbsolutePath | None = None  # by default, where systemd puts them

    @property
    def store(self) -> Path:
        return Path(self.state, "store.db")

    @property
    def events(self) -> Path:
        return Path(self.state, "events.db")

    @property
    def memory(self) -> Path:
        return Path(self.state, "memory")

    def credential(self, name: str) -> Path:
        folder = self.credentials or os.environ.get("CREDENTIALS_DIRECTORY", "/run/credentials/digitgated.service")
        return Path(folder, name)


class LogSettings(Struct, frozen=True):
    days: Annotated[int, Meta(ge=1, le=3650)] = 90
    events: Annotated[int, Meta(ge=100, le=10_000_000)] = 1_000_000


class Config(Struct, frozen=True):
    name: Annotated[str, Meta(pattern=DOOR_NAME)]
    pins: PinSettings
    modes: frozenset[Mode] = frozenset({Mode.CARD, Mode.CARD_ONLY})
    scanner: ScannerSettings | None = None
    camera: CameraSettings | None = None
    reader: ReaderSettings = field(default_factory=ReaderSettings)
    timing: Timing = field(default_factory=Timing)
    log: LogSettings = field(default_factory=LogSettings)
    paths: Paths = field(default_factory=Paths)
    fleet: FleetSettings | None = None
    panel: PanelSettings | None = None

    @property
    def door(self) -> DoorSettings:
        return DoorSettings(self.name, self.modes, self.timing, self.panel.numbers if self.panel else 0)

    @property
    def source(self) -> ScannerSettings | CameraSettings:
        """Where images come from."""
        return self.camera or self.scanner or ScannerSettings()


def load_config(path: Path) -> Config:
    """The error names every wrong or unknown setting."""
    problems: list[str] = []
    config = _section(_read(path), Config, "", problems)
    if config and not problems:
        problems += _conflicts(config)
    if problems or not config:
        raise _wrong(path, problems)
    return config


def load_pins(path: Path) -> PinSettings:
    """Enough to lock the door, even where the rest of the config is wrong."""
    table = _read(path).get("pins")
    given = table if isinstance(table, dict) else {}
    problems: list[str] = []
    lock = _section({name: given[name] for name in ("chip", "strike") if name in given}, PinSettings, "pins.", problems)
    if problems or not lock:
        raise _wrong(path, problems)
    return _section(given, PinSettings, "pins.", []) or lock


def _read(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_limited(path, CONFIG_LIMIT).decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        raise ConfigError(f"{path} is not UTF-8 text (byte {error.start}): save it as UTF-8") from error
    except (ValueError, RecursionError) as error:
        raise ConfigError(f"{path} is not valid TOML: {error}") from error


def _wrong(path: Path, problems: list[str]) -> ConfigError:
    return ConfigError("\n  ".join([f"{path} has wrong settings:", *map(printable, problems)]))


def _section(table: dict[str, Any], kind: type[S], prefix: str, problems: list[str]) -> S | None:
    """msgspec stops at its first error, so each setting is converted on its own. A wrong one counts as absent."""
    fields = {setting.name: setting for setting in msgspec.structs.fields(kind)}
    problems += [
        f"{prefix}{name}: missing" for name, setting in fields.items() if setting.required and name not in table
    ]
    values = {}
    for name, given in table.items():
        if name not in fields:
            guess = "".join(f"; is it {close}?" for close in difflib.get_close_matches(name.lower(), fields, n=1))
            problems.append(f"{prefix}{name}: no such setting{guess}")
        elif (value := _setting(given, fields[name].type, prefix + name, problems)) is not None:
            values[name] = value
    if any(setting.required and name not in values for name, setting in fields.items()):
        return None
    try:
        return kind(**values)
    except ValueError as error:
        problems.append(f"{prefix.rstrip('.')}: {error}")
        return None


def _setting(given: object, kind: Any, name: str, problems: list[str]) -> object:
    sections = [option for option in (kind, *get_args(kind)) if isinstance(option, type) and issubclass(option, Struct)]
    if sections and isinstance(given, dict):
        return _section(given, sections[0], f"{name}.", problems)
    try:
        return msgspec.convert(given, kind)
    except msgspec.ValidationError as error:
        problems.append(f"{name} = {given!r}: {_advice(name, kind, sections, str(error))}")
        return None


def _advice(name: str, kind: Any, sections: list[type[Struct]], error: str) -> str:
    if sections:
        return f"expected a table of {', '.join(sections[0].__struct_fields__)}"
    if "enum value" in error:
        (schema,), named = msgspec.json.schema_components([kind])
        choices = [choice for part in (schema, *named.values()) for choice in part.get("enum", ())]
        return f"{error}; choose from {', '.join(map(str, choices))}" if choices else error
    advice = (text for start, text in PATTERN_ADVICE.items() if name.startswith(start) and "regex" in error)
    return next(advice, error.replace(" | null", ""))


def _conflicts(config: Config) -> list[str]:
    pins, timing = config.pins, config.timing
    checks = {
        "modes: name at least one": not config.modes,
        "pins.strike: missing (only a door with a [panel] can do without)": not (pins.strike or config.panel),
        "modes: 'fingers' needs pins.presence to start a scan": Mode.FINGERS in config.modes and not pins.presence,
        "camera: a door has a [scanner] or a [camera], not both": bool(config.scanner and config.camera),
        "timing.entry: must be longer than timing.settle": timing.entry <= timing.settle,
    }
    return [problem for problem, failed in checks.items() if failed]
