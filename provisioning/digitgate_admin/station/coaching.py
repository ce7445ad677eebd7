"""Talking a person through a scan, or through a card that left the reader too soon."""

import os
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeVar

import click

from digitgate.biometrics.arrays import Grey
from digitgate.biometrics.model import Model, Probe
from digitgate.biometrics.retry import Retry
from digitgate.card.link import CardGone, Link
from digitgate.errors import DigitgateError
from digitgate_admin.cli.prompts import is_interactive
from digitgate_admin.station.devices import Station

T = TypeVar("T")
SCAN_TRIES = 5
CARD_TRIES = 3
PAUSE = 3  # seconds to place a hand, where nobody is there to press Enter


@dataclass(frozen=True)
class Capture:
    scan: Grey = field(repr=False)
    probe: Probe


def capture(station: Station, model: Model, title: str) -> Capture:
    instruction = f"{title}: lift the hand, then lay four fingers flat on the glass, a little apart."
    for _ in range(SCAN_TRIES):
        _when_ready(instruction)
        scan = station.scan()
        try:
            return Capture(scan, model.encode(scan))
        except Retry as retry:
            reason, instruction = retry.reason, f"Again. {retry.reason.advice}"
    raise DigitgateError(f"none of {SCAN_TRIES} scans was usable; the last was '{reason}'. {reason.advice}")


def with_card(station: Station, work: Callable[[Link], T]) -> T:
    for _ in range(CARD_TRIES - 1):
        try:
            return work(station.wait_for_card())
        except CardGone:
            click.echo("The card left too soon. Lift it, then lay the same card on the reader again.", err=True)
            _pause()
    return work(station.wait_for_card())


def _when_ready(instruction: str) -> None:
    click.echo(instruction, err=True)
    _pause()
    click.echo("Scanning: keep still.", err=True)


def _pause() -> None:
    if is_interactive():
        click.prompt("Press Enter when ready", default="", show_default=False, prompt_suffix=". ", err=True)
        return
    try:
        time.sleep(float(os.environ.get("DIGITGATE_PAUSE", PAUSE)))
    except (ValueError, OverflowError) as error:
        raise DigitgateError("DIGITGATE_PAUSE must be a number of seconds, such as 3") from error
