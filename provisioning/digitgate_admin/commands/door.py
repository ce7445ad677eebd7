"""`digitgate door`. `status` must be as quick as `--help`, so each verb imports what it alone needs."""

import os
from pathlib import Path
from typing import get_args

import click
import msgspec

from digitgate.access.signals import Input
from digitgate.errors import DigitgateError
from digitgate.runtime import protocol
from digitgate.runtime.protocol import DoorStatus
from digitgate_admin.cli.device_options import config_option
from digitgate_admin.cli.options import json_option, site_options
from digitgate_admin.control import DoorConnection, connect, socket_path
from digitgate_admin.door.status import describe, duration_words

PARTS = (*get_args(protocol.Output), "strike", *(source.replace("_", "-") for source in Input))


@click.group()
def door() -> None:
    """See and operate the door on this machine, through its running daemon."""


@door.command()
@json_option
def status(as_json: bool) -> None:
    """Show the lock, the inputs, and any alarm, fault or lockout."""
    with DoorConnection.local() as daemon:
        state = daemon.ask(protocol.Status(), DoorStatus)
    click.echo(msgspec.json.encode(state) if as_json else describe(state))


@door.command()
@click.argument("duration", required=False)
def unlock(duration: str | None) -> None:
    """Unlock for the usual few seconds, or for a DURATION. Write it as 30s, 10m or 2h; 24h is the most."""
    from digitgate_admin.cli.times import parse_duration

    seconds = None if duration is None else parse_duration(duration)
    if duration is not None and not (seconds and seconds <= protocol.LONGEST_UNLOCK):
        raise click.BadParameter(f"{duration!r}: give a time of up to 24h with its unit, such as 30s or 10m")
    with DoorConnection.local() as daemon:
        daemon.tell(protocol.Unlock(seconds))
        state = daemon.ask(protocol.Status(), DoorStatus)
    how_long = f" for {duration_words(seconds)}; 'digitgate door lock' ends it sooner" if seconds else ""
    click.echo(f"Unlocked {state.name}{how_long}.")


@door.command()
def lock() -> None:
    """End a timed unlock. Holders can still enter: to keep them out, use lockdown."""
    with DoorConnection.local() as daemon:
        daemon.tell(protocol.Unlock(0))
        state = daemon.ask(protocol.Status(), DoorStatus)
    if not state.locked:
        cause = "the fire input" if "fire" in state.inputs else "a schedule (lockdown ends that), or someone passing"
        raise DigitgateError(f"any timed unlock has ended, but {state.name} is still unlocked by {cause}")
    click.echo(f"Locked {state.name}.")


@door.command()
@click.argument("switch", type=click.Choice(["on", "off"], case_sensitive=False), default="on")
def lockdown(switch: str) -> None:
    """Keep everyone out until 'lockdown off', across restarts. The exit button and fire release still work."""
    with DoorConnection.local() as daemon:
        daemon.tell(protocol.SetLockdown(switch == "on"))
        state = daemon.ask(protocol.Status(), DoorStatus)
    if switch == "on" and "fire" in state.inputs:
        click.echo("The fire input is active, and keeps the door unlocked for as long as it is.", err=True)
    click.echo(f"{state.name} is {'in' if state.lockdown else 'out of'} lockdown.")


@door.command()
@click.argument("person", required=False)
@site_options
def clear(person: str | None) -> None:
    """Clear all alarms and lockouts, or one PERSON's lockout. That is an id, a name, or 'fingers'."""
    from digitgate_admin.cli.directory import holder_id, site_at_hand

    holder = person if person is None or person == "fingers" else holder_id(person, site_at_hand())
    with DoorConnection.local() as daemon:
        daemon.tell(protocol.Clear(holder))
    click.echo(f"Cleared the failed matches of {holder}." if holder else "Cleared all alarms and lockouts.")


@door.command()
def reload() -> None:
    """Have the daemon read its config again. If the new one is wrong, it keeps the old one and says why."""
    with DoorConnection.local() as daemon:
        daemon.tell(protocol.Reload(), timeout=60)
    click.echo("The door runs on the new config.")


@door.command()
@json_option
def watch(as_json: bool) -> None:
    """Show events, the lock, lights and inputs, live. Ctrl-C ends it."""
    from digitgate_admin.door.live_view import follow

    follow(as_json)


@door.command()
@click.argument("parts", nargs=-1, metavar="[PART]...", type=click.Choice(PARTS, case_sensitive=False))
@config_option
@click.option("--wait", default=30, type=click.IntRange(1, 600), show_default=True, help="Seconds for each input.")
@json_option
def test(parts: tuple[str, ...], config: Path, wait: int, as_json: bool) -> None:
    """Work each wired output, and wait for each wired input. Name PARTs to try only those.

    \b
    Outputs: green, amber, red, buzzer, alarm, strike.
    Inputs: exit-button, door-contact, tamper, fire, presence.

    The door stays in service, so its inputs unlock it and raise alarms as usual. Unless you name them, you are asked
    before the alarm is sounded or the strike released.
    """
    from digitgate.config import load_config
    from digitgate_admin.checks.findings import report
    from digitgate_admin.checks.wiring import try_wiring

    with DoorConnection.local() as daemon:
        report(try_wiring(daemon, load_config(config).pins, parts or PARTS, bool(parts), wait), as_json)


@door.command()
def relay() -> None:
    """Join standard input and output to the control socket. A desk runs this over SSH."""
    from digitgate_admin.door.relay import relay_stdio

    if os.isatty(0):
        raise click.UsageError("this is what a desk runs over SSH, and has no use on a terminal")
    with connect(socket_path()) as daemon:
        relay_stdio(daemon)
