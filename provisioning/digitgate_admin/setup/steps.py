"""The steps of `digitgate site setup`. Those that find a device return the settings that name it."""

import re
import tomllib
from pathlib import Path

import click

from digitgate.audit import printable
from digitgate.config import CONFIG_LIMIT, ConfigError, load_config
from digitgate.errors import DigitgateError
from digitgate.files import read_limited, replacing, write_whole
from digitgate.hardware.gpio import HEADER_LABELS, list_chips
from digitgate.hardware.reader import list_readers
from digitgate.hardware.scanner import list_scanners
from digitgate.hardware.settings import StrikePin
from digitgate_admin.checks.relay import is_raspberry_pi, safe_pins, unlocks_at_power_on
from digitgate_admin.cli.output import say
from digitgate_admin.cli.values import DOOR_NAME
from digitgate_admin.setup.starting_config import filled_in, is_configured
from digitgate_admin.station.choosing import choose

POLARITY = """\
A relay module switches on when its pin is high, or on when it is low ("low-level trigger"); its label or jumper
says which. Wire the lock so that the door is locked while the relay is off. A wrong answer holds the door OPEN."""


def door_name(given: str | None, asking: bool) -> str:
    if given is None and asking:
        return str(click.prompt("The door's name", "front", type=DOOR_NAME, err=True))
    return given or "front"


def ask_polarity(asking: bool) -> str:
    if not asking:
        raise click.UsageError(f"give --unlocks-when high or low, which cannot be guessed.\n{POLARITY}")
    say(POLARITY)
    return str(click.prompt("Which level unlocks", type=click.Choice(["high", "low"], False), err=True))


def find_scanner(named: str | None) -> dict[str, object]:
    """SANE's own name for it is the last resort, since that may hold a USB address that changes."""
    say("Looking for a scanner...")
    found = list_scanners()
    scanner = choose(found, named, "scanner", "--scanner")
    say(f"Scanner: {printable(str(scanner))}")
    others = [str(other) for other in found if other.backend == scanner.backend and other != scanner]
    return {"scanner.backend": scanner.backend, "scanner.match": _telling(scanner.model, others) or scanner.name}


def find_reader(named: str | None) -> dict[str, object]:
    """pcscd ends a name with two numbers, of which the first depends on the order of plugging in."""
    found = list_readers()
    reader = choose(found, named, "card reader", "--reader")
    say(f"Card reader: {printable(reader)}")
    lasting = re.sub(r"( [0-9A-F]{2}){2}$", "", reader)
    return {"reader.match": _telling(lasting, [other for other in found if other != reader]) or reader}


def find_chip(named: str | None) -> dict[str, object]:
    """A Pi's header is left unnamed, so that the config also suits the next model of Pi."""
    labels = [chip.label for chip in list_chips()]
    if not labels:
        raise DigitgateError("this machine has no GPIO chip, so it can be no door; a desk needs only 'site init'")
    header = [label for label in labels if label in HEADER_LABELS]
    label = choose(labels if named else header or labels, named, "GPIO chip", "--chip")
    say(f"GPIO chip: {printable(label)}")
    return {} if label in header else {"pins.chip": label}


def strike(pin: int | None, level: str, asking: bool) -> dict[str, object]:
    if pin is None:
        pin = _usual_pin("strike")
        if asking:
            pin = int(click.prompt("The relay's GPIO number", pin, type=click.IntRange(0, 255), err=True))
    wiring = StrikePin(pin, "high" if level == "high" else "low")
    if is_raspberry_pi(Path("/")) and unlocks_at_power_on(wiring):
        say(
            f"Take care: at power-on a Pi pulls GPIO {pin} {level}, which unlocks. "
            f"Move the relay to {safe_pins(wiring)}, or make sure that a resistor pulls it the other way."
        )
    return {"pin": pin, "unlocks_when": level}


def is_wired(setting: str, words: str) -> bool:
    return click.confirm(f"Is {words} wired to GPIO {_usual_pin(setting)}?", err=True)


def write(path: Path, text: str) -> None:
    """Only a config that the daemon would take."""
    try:
        with replacing(path, 0o644) as draft:
            draft.write_text(text, "utf-8")
            try:
                load_config(draft)
            except ConfigError as error:
                raise ConfigError(str(error).replace(str(draft), "nothing was written, as the new config")) from error
            if is_configured(path):
                write_whole(path.with_name(f"{path.name}.old"), read_limited(path, CONFIG_LIMIT), 0o644)
    except OSError as error:
        raise DigitgateError(f"cannot write {path}: {error.strerror}") from error


def _telling(part: str, others: list[str]) -> str:
    return "" if any(part.casefold() in other.casefold() for other in others) else part


def _usual_pin(setting: str) -> int:
    wiring = tomllib.loads(filled_in({f"pins.{setting}": ...}))["pins"][setting]
    return int(wiring["pin"] if isinstance(wiring, dict) else wiring)
