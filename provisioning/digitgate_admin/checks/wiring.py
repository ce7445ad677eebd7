"""Working each output and watching each input of a running door."""

import time
from collections.abc import Iterator, Sequence
from typing import cast

import click

from digitgate.access.signals import Input
from digitgate.hardware.settings import PinSettings
from digitgate.runtime.protocol import DoorStatus, Output, PulseOutput, Status, Unlock
from digitgate_admin.checks.findings import Finding, failed, ok, skipped
from digitgate_admin.cli.prompts import is_interactive
from digitgate_admin.control import DoorConnection, DoorRefused

RISKS = {"alarm": "Sound the alarm output", "strike": "Unlock the door"}
PULSE = 1.5  # seconds
GLANCE = 0.05  # seconds between two looks at an input
ACTIONS = {
    Input.EXIT_BUTTON: ("Press the exit button, and hold it", "Let it go"),
    Input.DOOR_CONTACT: ("Open the door", "Close it"),
    Input.TAMPER: ("Open the enclosure", "Close it"),
    Input.FIRE: ("Trip the fire release input", "Reset it"),
    Input.PRESENCE: ("Lay a hand on the glass", "Lift it"),
}


def try_wiring(
    door: DoorConnection, pins: PinSettings, parts: Sequence[str], named: bool, wait: float
) -> Iterator[Finding]:
    """A part that was not `named` by the technician may be unwired, and is not worked unasked if that has a risk."""
    for part in parts:
        setting = part.replace("-", "_")
        if (wired := getattr(pins, setting)) is None:
            if named:
                yield failed(part, "it has no pin in the config", f"set pins.{setting}, and restart digitgated")
        elif setting in ACTIONS:
            yield _try_input(door, part, Input(setting), wired.pin, wait)
        elif named or part not in RISKS or (is_interactive() and click.confirm(f"{RISKS[part]}?", err=True)):
            yield _try_output(door, part, getattr(wired, "pin", wired))
        else:
            yield skipped(part, f"to work it, run 'digitgate door test {part}'")


def _try_output(door: DoorConnection, part: str, pin: int) -> Finding:
    if part == "strike" and not door.ask(Status(), DoorStatus).locked:
        return failed(part, "the door is being held unlocked", "run 'digitgate door lock', and test again")
    click.echo(f"Switching on {part} (pin {pin}) for {PULSE:g} s.", err=True)
    try:
        door.tell(Unlock(PULSE) if part == "strike" else PulseOutput(cast(Output, part), PULSE))
    except DoorRefused as refusal:
        return failed(part, str(refusal), "see 'digitgate door status'")
    time.sleep(PULSE)
    if not is_interactive():
        return skipped(part, f"pin {pin} was pulsed, but only a person can say what that did")
    if part == "strike":
        if click.confirm("Was the door locked before and after, and free between?", default=None, err=True):
            return ok(part, f"pin {pin} frees the door")
        fix = (
            "if it was free before and after, change pins.strike.unlocks_when now; else check the relay and its supply"
        )
        return failed(part, f"pin {pin} does not work the lock as it should", fix)
    if click.confirm(f"Did {part} come on?", default=None, err=True):
        return ok(part, f"pin {pin} works it")
    return failed(part, f"pin {pin} does not work it", f"check the wire from GPIO {pin}, and that it is on when high")


def _try_input(door: DoorConnection, part: str, source: Input, pin: int, wait: float) -> Finding:
    if source in door.ask(Status(), DoorStatus).inputs:
        fix = f"if it is at rest, change pins.{source}.active_when, or look for a broken wire or a short"
        return failed(part, f"pin {pin} is active before the test", fix)
    for action, active in zip(ACTIONS[source], (True, False), strict=True):
        click.echo(f"{action} (pin {pin}).", err=True)
        deadline = time.monotonic() + wait
        while (source in door.ask(Status(), DoorStatus).inputs) != active:
            if time.monotonic() > deadline:
                found = f"pin {pin} did not {'become active' if active else 'return to rest'} in {wait:g} s"
                return failed(part, found, f"check that the contact is wired between GPIO {pin} and ground")
            time.sleep(GLANCE)
    return ok(part, f"pin {pin} follows it both ways")
