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


def device_options(command: Callable[..., None]) -> Callable[..., None]:
    """The command gets them as one parameter, `devices`."""

    @click.option("--config", type=click.Path(path_type=Path), help="Use the devices that this door config names.")
    @click.option("--scanner", metavar="TEXT", help="Use the scanner with this in its name, where there are several.")
    @click.option("--reader", metavar="TEXT", help="Use the reader with this in its name, where there are several.")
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
