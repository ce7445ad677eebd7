"""`digitgate fleet`: many doors, through an MQTT broker."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from digitgate.errors import DigitgateError
from digitgate.runtime.fleet.settings import DEFAULT_PORT, check_broker
from digitgate_admin.cli.interrupts import uninterrupted
from digitgate_admin.cli.options import json_option, site_folder, site_options, with_site, yes_option
from digitgate_admin.cli.output import cell, print_json, print_table, say
from digitgate_admin.cli.prompts import confirm
from digitgate_admin.cli.values import DOOR_NAME

if TYPE_CHECKING:
    from digitgate_admin.site import Site

door_argument = click.argument("door", type=DOOR_NAME)
broker_folder_option = click.option(
    "--broker-folder",
    type=click.Path(file_okay=False, readable=False, path_type=Path),
    default="/etc/mosquitto",
    envvar="DIGITGATE_BROKER_FOLDER",
    show_default=True,
    show_envvar=True,
    help="Mosquitto's config folder.",
)


@click.group()
def fleet() -> None:
    """Run many doors through an MQTT broker (Mosquitto).

    Run 'init' once, 'join' for each door, and keep 'collect' running. Every other command then reaches those doors
    through the broker.
    """


@fleet.command()
@click.argument("host", required=False)
@click.option("--port", type=click.IntRange(1, 65535), help=f"[default: {DEFAULT_PORT}]")
@click.option("--listen", metavar="ADDRESS", help="Listen on this address only.")
@broker_folder_option
@with_site
def init(site: "Site", host: str | None, port: int | None, listen: str | None, broker_folder: Path) -> None:
    """Write the broker's config, certificates and access rules.

    HOST is the name or address at which doors reach the broker. Run it again to move the broker, or to write its files
    anew: what you leave out stays as it was, and doors that have joined stay joined.
    """
    from digitgate_admin.fleet.broker import write_broker_files
    from digitgate_admin.fleet.membership import Broker, find_fleet, set_broker, working_folder

    old = existing.broker if (existing := find_fleet(site)) else Broker("", DEFAULT_PORT)
    broker = Broker(host or old.host, port or old.port, old.listen if listen is None else listen)
    if not broker.host:
        raise click.UsageError("give HOST, the name or address at which doors reach the broker")
    try:
        for address in (broker.host, broker.listen or broker.host):
            check_broker(address)
    except ValueError as error:
        raise click.UsageError(str(error)) from error
    working_folder(site)
    with site.change():
        set_broker(site, broker)
        write_broker_files(site, broker_folder)
    _tell_broker(broker_folder, "restart")
    if not existing:
        say("Next, run 'sudo systemctl enable --now digitgate-fleet' here.")
        say("For each door, add this to its /etc/digitgate/door.toml, and run 'digitgate fleet join DOOR':")
    elif (broker.host, broker.port) != (old.host, old.port):
        say("Put this in each door's /etc/digitgate/door.toml, and restart the door:")
    click.echo(f'[fleet]\nbroker = "{broker.host}"\nport = {broker.port}')


@fleet.command()
@door_argument
@click.option(
    "--output",
    "-o",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write the door's fleet.pem to this file, instead of installing it over SSH.",
)
@with_site
def join(site: "Site", door: str, output: Path | None) -> None:
    """Give a door its certificate, and send its changes through the broker.

    First add the door with 'digitgate site door add', and put the broker in the [fleet] section of its config. Joining
    again, as after replacing a door, retires the certificate that it had.
    """
    from digitgate.files import write_whole
    from digitgate_admin.fleet.membership import admit, fleet_of, new_member
    from digitgate_admin.fleet.outbox import Outbox
    from digitgate_admin.site.credentials import install

    known, again = site.doors.find(door), door in fleet_of(site).members
    member, pem = new_member(site, door)
    with uninterrupted():
        if output:
            write_whole(output, pem)
        else:
            try:
                install(known, "fleet.pem", pem)
            except DigitgateError as error:
                raise DigitgateError(f"door {door} has not joined: {error}") from error
        admit(site, member)
        Outbox(site).seal()
    if output:
        say(f"On the door, run 'sudo digitgate-credential fleet.pem < {cell(output.name)}'; then delete the file.")
    if again:
        say("The site now ignores its old certificate. For the broker to refuse it too: 'sudo digitgate fleet init'.")
    click.echo(f"Door {door} has joined: 'digitgate fleet status' shows when it has reported.")


@fleet.command()
@door_argument
@yes_option
@broker_folder_option
@with_site
def retire(site: "Site", door: str, yes: bool, broker_folder: Path) -> None:
    """Cut off a door that was stolen or taken down.

    The site stops hearing it and sending to it at once. Exits 1 until the running broker refuses its certificate too.
    """
    from digitgate_admin.fleet import broker, membership
    from digitgate_admin.fleet.outbox import Outbox

    if door in membership.fleet_of(site).members:
        confirm(f"Retire door {door}? It will get no more changes.", yes)
    identity = membership.retire(site, door)
    if not membership.fleet_of(site).members:
        Outbox(site).seal()  # for no door, which empties it
    say(f"Door {door} is retired: the site no longer hears it, and sends it nothing.")
    say("If it was stolen, its keys can read and copy cards. Replace them now: 'digitgate site rotate --now'.")
    broker.write_broker_files(site, broker_folder)
    _tell_broker(broker_folder, "reload")
    if not broker.has_cut_off(membership.fleet_of(site), identity):
        raise DigitgateError(
            "the broker is down, or has not read its new files yet: see to it, and repeat this command"
        )
    say("The broker refuses its certificate.")


@fleet.command()
@json_option
@with_site
def status(site: "Site", as_json: bool) -> None:
    """Show each door's health, versions and lag.

    Exits 1 if anything needs attention, such as a door that has not applied a revocation.
    """
    from digitgate_admin.fleet.status import fleet_status

    found = fleet_status(site)
    if as_json:
        print_json(found)
    else:
        header = "door", "heard", "version", "keys", "model", "roster", "lag", "revocations", "health"
        rows = (
            (
                *(door.door, door.heard, door.version, door.key_versions, door.model[:12], door.roster, door.lag),
                f"{door.revocations_pending} pending" if door.revocations_pending else "applied",
                "; ".join(door.problems) or "ok",
            )
            for door in found.doors
        )
        if found.doors:
            print_table(header, rows)
        else:
            say("No door has joined yet: see 'digitgate fleet join --help'.")
        for problem in found.problems:
            say(cell(problem))
    if found.problems or any(door.problems for door in found.doors):
        raise SystemExit(1)


@fleet.command()
@site_options
def collect() -> None:
    """Collect the doors' events, and bring doors up to date, until stopped.

    The digitgate-fleet service runs this. It needs no passphrase. Without it, doors raise their out-of-contact alarm.
    """
    import signal
    import threading

    from digitgate_admin.fleet.serving import serve

    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())
    serve(site_folder(), stop, say)


def _tell_broker(folder: Path, verb: str) -> None:
    from digitgate_admin.fleet.broker import tell_system_broker

    if not tell_system_broker(folder, verb):
        say(f"The broker's files are in {cell(str(folder))}; a broker on another machine needs them in the same place.")
        say(f"Run 'sudo systemctl {verb} mosquitto' on the broker's machine.")
