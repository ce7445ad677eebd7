"""`digitgate model`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from digitgate_admin.cli.device_options import Devices, device_options
from digitgate_admin.cli.options import json_option, open_site, site_options, with_site
from digitgate_admin.cli.output import print_fields, print_json, print_table, push_changes, say

if TYPE_CHECKING:
    from digitgate_admin.site import Site


@click.group()
def model() -> None:
    """Change the model that recognises fingers, without dropping a door or stranding a card.

    \b
    A new model:  collect, 'digitgate calibrate', sign, install, activate.
    Afterwards:   rollback; or 'digitgate card upgrade' for each card, then retire.
    """


@model.command("list")
@json_option
@with_site
def list_models(site: "Site", as_json: bool) -> None:
    """Show the models, and who still depends on an older one."""
    from digitgate_admin.models.listing import as_rows, overview

    models = overview(site)
    if as_json:
        print_json(models)
        return
    print_table(*as_rows(models))
    for older in models:
        if older.dependants:
            click.echo(f"\nStill on {older.name} ({older.id}):")
            print_table(["id", "name"], ([person["id"], person["name"]] for person in older.dependants))


@model.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@with_site
def sign(site: "Site", file: Path) -> None:
    """Vouch for FILE as it is now. This writes FILE.sig with the site's key: keep the two together."""
    from digitgate.biometrics.model import Model
    from digitgate.update import fingerprint
    from digitgate_admin.models import vetting

    content = vetting.read_model_file(file)
    candidate = Model.from_bytes(content, str(file))
    vetting.self_test(candidate)
    say(f"{file} passed its self-test; {vetting.what_was_shown(candidate)}.")
    keys = site.unlock()
    with site.change():
        site.audit("model-signed", detail=fingerprint(content))
        vetting.write_signature(file, content, keys)
    click.echo(f"Wrote {vetting.signature_path(file)}.")


@model.command()
@click.argument("source", metavar="FILE")
@click.option("--accept-unproven", "override", metavar="NAME", help="Install it all the same. NAME is the model's.")
@with_site
def install(site: "Site", source: str, override: str | None) -> None:
    """Add a signed model FILE to the site. No door uses it until it is activated.

    FILE may also be the built-in 'knuckle' or 'crease'. A model is refused unless its false accept rate was shown to
    be 1 in 10,000 or better. An override is logged with your name.
    """
    from digitgate.biometrics.method import BUILT_IN
    from digitgate.biometrics.model import Model
    from digitgate_admin.door.status import short_name
    from digitgate_admin.models import changes, vetting

    content = None if source in BUILT_IN else vetting.read_signed(Path(source), site.unlock)
    candidate = Model.load(source) if content is None else Model.from_bytes(content, source)
    vetting.check_rate(candidate, override)
    vetting.self_test(candidate)
    entry = changes.install(site, candidate, content)
    click.echo(f"Installed {entry.label}. To use it: digitgate model activate {short_name(entry.key)}")


@model.command()
@click.argument("which", metavar="[MODEL]", required=False)
@json_option
@site_options
def test(which: str | None, as_json: bool) -> None:
    """Self-test a MODEL on this machine. It is a file, a name or an id; by default, the active one."""
    from digitgate.biometrics.method import BUILT_IN
    from digitgate.biometrics.model import Model
    from digitgate_admin.models import catalogue, vetting

    if which and (which in BUILT_IN or Path(which).is_file() or "/" in which):
        candidate = Model.load(which)
    else:
        site = open_site()
        candidate = site.models.load(which and catalogue.find(catalogue.installed(site), which).key)
    seconds = vetting.self_test(candidate)
    fields = {"name": candidate.name, "method": candidate.method, "self_test": "passed"}
    proof = {"proven": vetting.is_proven(candidate), "evidence": vetting.what_was_shown(candidate)}
    print_fields({**fields, "ms_per_scan": round(seconds * 1000, 1), **proof}, as_json)


@model.command()
@click.argument("which", metavar="MODEL")
@with_site
def activate(site: "Site", which: str) -> None:
    """Enrol with MODEL from now on, and send it to every door. It is a name or an id. Issued cards go on working."""
    from digitgate_admin.models import catalogue, changes

    catalogue.find(catalogue.installed(site), which)
    site.unlock()
    click.echo(f"{changes.activate(site, which).label} is the active model.")
    push_changes(site)


@model.command()
@with_site
def rollback(site: "Site") -> None:
    """Go back to the model that was active before. Cards that were issued meanwhile go on working."""
    from digitgate_admin.models import changes

    site.unlock()
    left, entry = changes.roll_back(site)
    click.echo(f"{entry.label} is the active model again. Doors keep {left.label} until you retire it.")
    push_changes(site)


@model.command()
@click.argument("which", metavar="MODEL")
@click.option("--force", is_flag=True, help="Even if that locks out people who still depend on it.")
@with_site
def retire(site: "Site", which: str, force: bool) -> None:
    """Remove MODEL from the site and from every door."""
    from digitgate_admin.models import changes

    site.unlock()
    entry, stranded = changes.retire(site, which, force)
    click.echo(f"Retired {entry.label}." + f" These must be scanned again: {stranded}." * bool(stranded))
    push_changes(site)


@model.command()
@click.argument("who", metavar="PERSON")
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@click.option("--scans", default=4, type=click.IntRange(1, 20), show_default=True, help="How many to take.")
@click.option("--consent", is_flag=True, help="The person has agreed to images of their fingers being kept.")
@device_options
@with_site
def collect(site: "Site", who: str, folder: Path, scans: int, consent: bool, devices: Devices) -> None:
    """Save scans of PERSON in DIR for 'digitgate calibrate'. Nothing else ever writes a scan to a disk.

    Each run is one visit; use the same hand at each. The files are private and named by id, and erasing the person
    lists them for you to delete.
    """
    from datetime import UTC, datetime

    from digitgate_admin.cli.interrupts import uninterrupted
    from digitgate_admin.cli.prompts import confirm
    from digitgate_admin.models import collecting
    from digitgate_admin.site.person import Consent
    from digitgate_admin.station.coaching import capture
    from digitgate_admin.station.devices import open_station

    person, active = site.people.find(who), site.models.load()
    confirm(f'Does {person.label} agree to this: "{collecting.STATEMENT}"', consent, "--consent")
    agreed = Consent(datetime.now(UTC), site.user, collecting.STATEMENT)
    collecting.prepare(folder)
    with open_station(devices) as station:
        taken = [capture(station, active, f"Scan {number} of {scans}").scan for number in range(1, scans + 1)]
    with uninterrupted():
        visit = collecting.keep(site, folder, person, agreed, taken)
    click.echo(f"Saved visit {visit} of {person.label} in {folder / person.id}.")
