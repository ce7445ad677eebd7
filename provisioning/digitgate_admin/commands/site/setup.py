"""`digitgate site setup`."""

from pathlib import Path

import click

from digitgate_admin.cli.device_options import config_option, reader_option, scanner_option
from digitgate_admin.cli.options import yes_option
from digitgate_admin.cli.values import DOOR_NAME

EXTRAS = {
    "exit-button": "an exit button",
    "door-contact": "a door contact",
    "tamper": "a tamper switch",
    "fire": "a fire release input",
    "presence": "a hand presence switch",
    "alarm": "an alarm output",
}
NEXT = """\
Next:
  sudo systemctl restart digitgated   then see that the door stays LOCKED
  digitgate door test                 tries each light, the lock and each input
  digitgate site init                 once for the whole site, at the desk or here
  digitgate site door add {name}
  digitgate doctor --commission"""


@click.command()
@click.option("--name", type=DOOR_NAME, help="The door's name, such as front.")
@click.option(
    "--unlocks-when", type=click.Choice(["high", "low"], False), help="The level that makes the relay unlock."
)
@click.option("--strike-pin", type=click.IntRange(0, 255), metavar="N", help="The relay's GPIO number, if not 17.")
@click.option("--with", "wired", multiple=True, type=click.Choice(list(EXTRAS), False), help="Also wired; repeatable.")
@scanner_option
@reader_option
@click.option("--chip", metavar="TEXT", help="Part of the GPIO chip's label, on a board that is no Raspberry Pi.")
@config_option
@yes_option
def setup(
    name: str | None,
    unlocks_when: str | None,
    strike_pin: int | None,
    wired: tuple[str, ...],
    scanner: str | None,
    reader: str | None,
    chip: str | None,
    config: Path,
    yes: bool,
) -> None:
    """Find this door's hardware, and write a commented config. Start here, with sudo.

    It looks for the scanner, the reader and the GPIO chip. On a terminal it asks for what the options leave out.
    It drives no pin.
    """
    import os

    from digitgate.errors import DigitgateError
    from digitgate_admin.cli.prompts import confirm, is_interactive
    from digitgate_admin.setup import steps
    from digitgate_admin.setup.starting_config import filled_in, is_configured

    if not os.access(config.parent, os.W_OK):
        raise DigitgateError(f"cannot write in {config.parent}: install digitgate first, and run this with sudo")
    if is_configured(config):
        confirm(f"Replace {config}? It is kept as {config.name}.old.", yes)
    asking = is_interactive() and not yes
    settings: dict[str, object] = {"name": steps.door_name(name, asking)}
    level = unlocks_when or steps.ask_polarity(asking)
    settings |= steps.find_scanner(scanner) | steps.find_reader(reader) | steps.find_chip(chip)
    settings["pins.strike"] = steps.strike(strike_pin, level, asking)
    for part, words in EXTRAS.items():
        setting = part.replace("-", "_")
        if part in wired or (asking and not wired and steps.is_wired(setting, words)):
            settings[f"pins.{setting}"] = ...
    steps.write(config, filled_in(settings))
    click.echo(f"Wrote {config}.\n{NEXT.format(name=settings['name'])}")
