"""The options by which a command is told which scanner and reader to use."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import click


class Devices(NamedTuple):
    """With nothing named, they are the daemon's if it runs, and otherwise whatever this machine has."""

    config: Path | None = None
    scanner: str | None = None
    reader: str | None = None


scanner_option = click.option("--scanner", metavar="TEXT", help="Part of the scanner's name, where there are several.")
reader_option = click.option("--reader", metavar="TEXT", help="Part of the reader's name, where there are several.")


def device_options(command: Callable[..., None]) -> Callable[..., None]:
    """The command gets them as one parameter, `devices`."""

    @click.option("--config", type=click.Path(path_type=Path), help="Use the devices that this door config names.")
    @scanner_option
    @reader_option
    @functools.wraps(command)
    def gathered(*args: Any, config: Path | None, scanner: str | None, reader: str | None, **others: Any) -> None:
        command(*args, devices=Devices(config, scanner, reader), **others)

    return gathered


def _usual_config() -> Path:
    from digitgate.config import DEFAULT_CONFIG

    return DEFAULT_CONFIG


config_option = click.option(
    "--config",
    type=click.Path(path_type=Path),
    default=_usual_config,
    envvar="DIGITGATE_CONFIG",
    help="The door's config, if it is not in the usual place.",
)
