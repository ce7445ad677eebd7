"""`digitgate card`."""

from typing import TYPE_CHECKING

import click

from digitgate.errors import DigitgateError
from digitgate_admin.cli.device_options import Devices, device_options
from digitgate_admin.cli.options import json_option, with_site, yes_option
from digitgate_admin.cli.output import print_fields, print_json, push_changes
from digitgate_admin.cli.sitting import issuing_options, with_sitting

if TYPE_CHECKING:
    from digitgate_admin.enrolment.sittings import Sitting
    from digitgate_admin.site import Site


@click.group()
def card() -> None:
    """Issue, show, revoke and wipe cards.

    A lost card is 'revoke' at once, and 'reissue' when its holder comes by. WHO is a whole name, a staff id, or an id.
    """


@card.command()
@click.argument("who")
@issuing_options
@with_sitting
def issue(sitting: "Sitting", who: str) -> None:
    """Enrol someone on their first card, as 'people enrol' does.

    It takes a DESFire EV2 or EV3, blank or with other applications, which are left as they are.
    """
    from digitgate.access.roster import Mode

    person = sitting.site.people.find(who)
    if person.has_credential:
        raise DigitgateError(f"{person.label} is enrolled already: 'digitgate card reissue' replaces their card")
    sitting.enrol(person, person.holder.mode if person.holder.mode.has_record else Mode.CARD)


@card.command()
@click.argument("who")
@issuing_options
@with_sitting
def reissue(sitting: "Sitting", who: str) -> None:
    """Replace a card or badge. The old one stops working once the new one has been read back.

    The holder is scanned again, unless their template is in the site's store.
    """
    from digitgate.access.roster import Mode

    person = sitting.site.people.find(who)
    if not person.enrolled or person.holder.mode is Mode.FINGERS:
        raise DigitgateError(f"{person.label} has had no card: see 'digitgate people enrol --help'")
    sitting.enrol(person, person.holder.mode, reissue=True)


@card.command()
@click.argument("who", required=False)
@with_sitting
def upgrade(sitting: "Sitting", who: str | None) -> None:
    """Move the card on the reader to the active model. Its holder is scanned again.

    Name WHO for someone who enters by badge or by fingers alone.
    """
    sitting.upgrade(sitting.site.people.find(who) if who else None)


@card.command()
@click.argument("who")
@with_site
def revoke(site: "Site", who: str) -> None:
    """Stop someone's card for good. Needs no passphrase; exits 1 unless every door confirms."""
    from digitgate_admin.site import denying

    with site.change():
        person = site.people.find(who)
        if not denying.highest_issue(site, person):
            raise DigitgateError(f"{person.label} has had no card")
        denying.revoke(site, person)
    click.echo(f"The card of {person.label} is revoked.")
    push_changes(site)


@card.command()
@json_option
@device_options
@with_site
def show(site: "Site", as_json: bool, devices: Devices) -> None:
    """Say what the card on the reader is, and whose. Nothing is written."""
    from digitgate_admin.enrolment.upkeep import describe_card

    print_fields(describe_card(site, devices), as_json)


@card.command()
@click.argument("who", required=False)
@json_option
@device_options
@with_site
def verify(site: "Site", who: str | None, as_json: bool, devices: Devices) -> None:
    """Make a test entry with a card and its holder's hand. No door opens.

    Name WHO for someone who enters by badge or by fingers alone.
    """
    from digitgate_admin.enrolment.trial import describe
    from digitgate_admin.enrolment.upkeep import verify_holder

    person, trial = verify_holder(site, devices, site.people.find(who) if who else None)
    if as_json:
        print_json({"id": person.id, "name": person.name, "opens": trial.opens, "refused": trial.refused})
    else:
        click.echo(f"{person.label}: {describe(trial)}")


@card.command()
@device_options
@with_site
def rekey(site: "Site", devices: Devices) -> None:
    """Move the card on the reader to the newest keys. Its holder need not be there."""
    from digitgate_admin.enrolment.upkeep import rekey_card

    person = rekey_card(site, devices)
    click.echo(f"The card of {person.label} is on key version {person.key_version}.")


@card.command()
@click.option("--remove", is_flag=True, help="On a shared card, delete the emptied application too.")
@yes_option
@device_options
@with_site
def wipe(site: "Site", remove: bool, yes: bool, devices: Devices) -> None:
    """Clear the site's record from the card on the reader.

    If it still opens doors, it is revoked first.
    A card that is the site's alone is blank again. Other applications are left as they are.
    """
    from digitgate_admin.enrolment.upkeep import wipe_card

    wipe_card(site, devices, remove, yes)
