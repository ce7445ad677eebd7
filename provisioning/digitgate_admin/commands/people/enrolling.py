"""Enrolling staff and visitors."""

from typing import TYPE_CHECKING, Any

import click

from digitgate.errors import DigitgateError
from digitgate_admin.cli.options import yes_option
from digitgate_admin.cli.output import say
from digitgate_admin.cli.prompts import confirm
from digitgate_admin.cli.sitting import issuing_options, with_sitting
from digitgate_admin.cli.values import MODES, NAME
from digitgate_admin.commands.people.details import DAYS_EPILOG, from_option, group_option, number_option, with_details

if TYPE_CHECKING:
    from digitgate_admin.enrolment.sittings import Sitting


@click.command()
@click.argument("who")
@click.option("--mode", type=click.Choice(MODES), help="[default: the person's, which starts as card]")
@issuing_options
@yes_option
@with_sitting
def enrol(sitting: "Sitting", who: str, mode: str | None, yes: bool) -> None:
    """Record consent, scan the hand, issue the card, and test it.

    \b
    card       a DESFire card and fingers; the template is on the card
    card-only  a DESFire card alone, for those who cannot or will not give fingers
    badge      any existing card and fingers; the template is in the site's store
    fingers    fingers alone; the template is in the site's store

    At a door, its scanner and reader are borrowed meanwhile, for five minutes at most. The exit keeps working.
    """
    from digitgate.access.roster import Mode

    person = sitting.site.people.find(who)
    if person.has_credential:
        confirm(f"{person.label} is enrolled already, and that would be replaced. Go on?", yes)
    sitting.enrol(person, Mode(mode or person.holder.mode))


@click.command()
@click.argument("who")
@click.option("--in-store", is_flag=True, help="If the card has no room, keep both templates in the site's store.")
@with_sitting
def add_hand(sitting: "Sitting", who: str, in_store: bool) -> None:
    """Enrol a holder's other hand too. The first hand proves who they are."""
    sitting.add_hand(sitting.site.people.find(who), in_store)


@click.command(epilog=DAYS_EPILOG)
@click.argument("name", type=NAME)
@click.option("--until", "valid_until", metavar="DAY", default="today", show_default=True, help="The last day.")
@from_option
@group_option
@number_option
@click.option("--mode", type=click.Choice(MODES), default="card-only", show_default=True, help="See 'enrol --help'.")
@issuing_options
@with_sitting
def visitor(sitting: "Sitting", name: str, mode: str, **details: Any) -> None:
    """Add a visitor and issue a card that expires.

    Once it has expired, the same card can be issued to the next visitor.
    """
    from msgspec.structs import replace

    from digitgate.access.roster import Mode
    from digitgate_admin.site import Person

    site = sitting.site
    person = with_details(site, replace(Person.new(name), visitor=True), details)
    last = person.holder.valid_until
    if last is None or last < site.today():
        raise DigitgateError("a visit needs a last day, today or later")
    sitting.enrol(person, Mode(mode), is_new=True)
    say(f"The visit ends with {last}.")
