"""Picking one of the devices that were found, without guessing."""

from collections.abc import Sequence
from typing import TypeVar

import click

from digitgate.audit import printable
from digitgate.errors import DigitgateError
from digitgate_admin.cli.output import say
from digitgate_admin.cli.prompts import is_interactive

T = TypeVar("T")


def choose(found: Sequence[T], named: str | None, kind: str, option: str) -> T:
    """`named` is what `option` gave: a part of the device's name."""
    if not found:
        raise DigitgateError(f"no {kind} was found: check its cable and power, and that you may use it (try sudo)")
    fitting = [device for device in found if (named or "").casefold() in str(device).casefold()]
    if len(fitting) == 1:
        return fitting[0]
    names = [printable(str(device)) for device in fitting or found]
    if not (fitting and is_interactive()):
        raise DigitgateError(f"say which {kind}: give {option} a part of just one of these: {'; '.join(names)}")
    for number, name in enumerate(names, 1):
        say(f"  {number}  {name}")
    number = click.prompt(f"Which {kind}", type=click.IntRange(1, len(names)), err=True)
    return fitting[number - 1]
