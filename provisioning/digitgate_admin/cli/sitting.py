"""The options of commands for which a person sits at the scanner."""

import functools
from typing import Any

import click

from digitgate_admin.cli.device_options import device_options
from digitgate_admin.cli.options import Command, with_site

_SCANS = click.option("--scans", type=click.IntRange(2, 8), default=3, show_default=True, help="For each hand.")
_TEST = click.option("--test/--no-test", default=True, help="End with a test entry.  [default: test]")
_ISSUING = (
    click.option("--consent", is_flag=True, help="The person has agreed to the statement; do not ask."),
    click.option("--both-hands", is_flag=True, help="Enrol both, so that either opens."),
    click.option("--overwrite", is_flag=True, help="Take over a card that is someone else's; do not ask."),
)
_FIELDS = ("devices", "scans", "test", "consent", "both_hands", "overwrite")


def with_sitting(command: Command) -> Command:
    """Pass a `Sitting` as the first argument."""

    @functools.wraps(command)
    def run(site: Any, **options: Any) -> None:
        from digitgate_admin.enrolment.sittings import Sitting

        own = {field: options.pop(field) for field in _FIELDS if field in options}
        command(Sitting(site, **own), **options)

    return _SCANS(_TEST(device_options(with_site(run))))


def issuing_options(command: Command) -> Command:
    for option in reversed(_ISSUING):
        command = option(command)
    return command
