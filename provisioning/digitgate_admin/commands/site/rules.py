"""Holidays, hours in which a door stands unlocked, the time zone, and lockdown."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import click

from digitgate.errors import DigitgateError
from digitgate_admin.cli.options import json_option, with_site, yes_option
from digitgate_admin.cli.output import print_fields, print_rows, push_changes, report_receipts, say
from digitgate_admin.cli.prompts import confirm
from digitgate_admin.cli.values import DAY_HELP, DOOR_NAME, HOURS, TIME_ZONE, parse_day

if TYPE_CHECKING:
    from digitgate.access.schedule import Rules, Span
    from digitgate_admin.site import Site

hours_option = click.option(
    "--hours",
    type=HOURS,
    multiple=True,
    help="Such as 'mon-fri 08:00-18:00' or 'sat,sun 22:00-06:00'. Holidays are left out unless it ends in "
    "'+holidays'. May be repeated.",
)


@contextmanager
def changing_rules(site: "Site", reason: str, detail: str) -> Iterator["Rules"]:
    site.unlock()
    with site.change():
        yield site.rules
        site.audit(reason, detail=detail)
    click.echo(f"{reason.replace('-', ' ').capitalize()}: {detail}.")
    push_changes(site)


@click.group()
def holiday() -> None:
    """Days on which weekly hours do not apply. A group without hours is not affected."""


@holiday.command("add", epilog=f"Days are written as {DAY_HELP}.")
@click.argument("days", nargs=-1, required=True)
@with_site
def add_holidays(site: "Site", days: tuple[str, ...]) -> None:
    """Make DAYS holidays."""
    from msgspec.structs import replace

    dates = {parse_day(day, site.today()) for day in days}
    with changing_rules(site, "holidays-added", ", ".join(map(str, sorted(dates)))) as rules:
        site.set_rules(replace(rules, holidays=rules.holidays | dates))


@holiday.command("remove")
@click.argument("days", nargs=-1, required=True)
@with_site
def remove_holidays(site: "Site", days: tuple[str, ...]) -> None:
    """Make DAYS ordinary again."""
    from msgspec.structs import replace

    dates = {parse_day(day, site.today()) for day in days}
    with changing_rules(site, "holidays-removed", ", ".join(map(str, sorted(dates)))) as rules:
        if ordinary := dates - rules.holidays:
            raise DigitgateError(f"{min(ordinary)} is no holiday: see 'digitgate site holiday list'")
        site.set_rules(replace(rules, holidays=rules.holidays - dates))


@holiday.command("list")
@json_option
@with_site
def list_holidays(site: "Site", as_json: bool) -> None:
    """List the holidays."""
    rows = [{"date": day, "weekday": f"{day:%A}"} for day in sorted(site.rules.holidays)]
    print_rows(rows, as_json, "The site has no holidays.")


@click.command()
@click.argument("door", type=DOOR_NAME, required=False)
@hours_option
@click.option("--never", is_flag=True, help="Keep the door locked at all hours.")
@yes_option
@json_option
@with_site
def unlock_hours(
    site: "Site", door: str | None, hours: tuple["Span", ...], never: bool, yes: bool, as_json: bool
) -> None:
    """Show or set when DOOR stands unlocked for anyone.

    A door whose clock is not trusted, or that is locked down, stays locked.
    """
    from msgspec.structs import replace

    from digitgate_admin.site.hours import spell_hours

    if not (hours or never):
        rows = [
            {"door": name, "hours": list(map(spell_hours, spans))}
            for name, spans in sorted(site.rules.unlocked.items())
            if door in (None, name)
        ]
        print_rows(rows, as_json, "No door stands unlocked by schedule.")
        return
    if door is None or (hours and never):
        raise click.UsageError("name a door, and give either --hours or --never")
    spelled = ", ".join(map(spell_hours, hours)) or "never"
    if hours:
        confirm(f"Door {site.doors.find(door).name} would stand unlocked for anyone: {spelled}. Go on?", yes)
    with changing_rules(site, "unlock-hours-changed", f"{door}, {spelled}") as rules:
        if door not in rules.unlocked:
            site.doors.find(door)
        unlocked = {name: spans for name, spans in (rules.unlocked | {door: hours}).items() if spans}
        site.set_rules(replace(rules, unlocked=unlocked))


@click.command()
@click.argument("zone", type=TIME_ZONE, required=False)
@json_option
@with_site
def time_zone(site: "Site", zone: str | None, as_json: bool) -> None:
    """Show or set the time zone, such as Europe/Paris. All hours and dates are in it."""
    from msgspec.structs import replace

    if zone is None:
        print_fields({"time_zone": site.rules.time_zone}, as_json)
        return
    with changing_rules(site, "time-zone-changed", zone) as rules:
        site.set_rules(replace(rules, time_zone=zone))


@click.command()
@click.argument("state", type=click.Choice(["on", "off"], case_sensitive=False))
@with_site
def lockdown(site: "Site", state: str) -> None:
    """Have every door refuse everyone, or end that. Exits keep working.

    'on' needs no passphrase. For one door alone, run 'digitgate door lockdown' there; only there can
    that be ended.
    """
    from digitgate_admin.site.delivery import deliver

    if state == "off":
        site.unlock()
    with site.change():
        site.set_lockdown(state == "on")
        site.audit(f"lockdown-{state}")
    click.echo(f"The site's lockdown is {state}.")
    receipts = deliver(site)
    confirmed = {receipt.door for receipt in receipts if not receipt.problem}
    held = [door.name for door in site.doors.all() if state == "off" and door.lockdown and door.name in confirmed]
    for name in held:
        say(f"Door {name} is STILL locked down, by an order given there: run 'digitgate door lockdown off' on it.")
    report_receipts([receipt for receipt in receipts if receipt.door not in held])
    if held:
        raise SystemExit(1)
