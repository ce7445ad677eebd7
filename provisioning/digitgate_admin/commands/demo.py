"""`digitgate demo`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING

import click

from digitgate.access.roster import Mode
from digitgate.audit import printable
from digitgate.biometrics.retry import Reason, Retry
from digitgate.errors import DigitgateError

if TYPE_CHECKING:
    from digitgate_sim.demo.stage import Result
    from digitgate_sim.site import PracticeSite

IMAGE = click.Path(readable=False)
COLOURS = {"granted": "green", "denied": "red", "retry": "yellow"}
EXPLANATIONS: dict[str, str] = {
    "card": "The card is genuine, and the fingers match its template.",
    "card-only": "The card is genuine, and this holder gives no fingers.",
    "badge": "The fingers match the template stored for this badge.",
    "fingers": "The fingers match one stored template.",
    "no-match": "The fingers are not the holder's.",
    "unknown-card": "The card cannot prove that this site issued it.",
    "bad-card": "The record lacks the site's signature.",
    "unreadable": "The image could not be read.",
    **{reason: reason.advice for reason in Reason},
}


@click.command()
@click.option(
    "--enrol", "enrolment", multiple=True, type=IMAGE, metavar="IMG", help="A scan of the holder. Repeatable."
)
@click.option(
    "--try", "tries", multiple=True, type=IMAGE, metavar="IMG", help="A scan that comes with the holder's card."
)
@click.option("--mode", type=click.Choice([mode.value for mode in Mode]), default="card", show_default=True)
@click.option("--model", default="crease", show_default=True, help="A built-in model's name, or a model file.")
@click.option("--json", "as_json", is_flag=True, help="One line of JSON for each try.")
def demo(enrolment: tuple[str, ...], tries: tuple[str, ...], mode: str, model: str, as_json: bool) -> None:
    """Run a whole door on virtual devices.

    With no images, it plays a few scenes with drawn hands. With --enrol and --try, it uses yours.
    """
    if enrolment and not tries:
        raise click.UsageError("--enrol needs at least one --try")
    if tries and not enrolment and mode != Mode.CARD_ONLY:
        raise click.UsageError("--try needs at least one --enrol")
    from digitgate.biometrics.model import Model
    from digitgate_sim.site import PracticeSite

    site = PracticeSite(Model.load(model))
    if tries:
        _try_images(site, Mode(mode), enrolment, tries, as_json)
    else:
        _play(site, Mode(mode), as_json)


def _play(site: "PracticeSite", mode: Mode, as_json: bool) -> None:
    from digitgate_sim.demo.stage import attempt, open_stage
    from digitgate_sim.demo.story import story

    scenes = story(site, mode)
    click.echo(f"A door on virtual devices, with one holder enrolled in {mode} mode from two drawn scans.\n", err=True)
    surprises = []
    with open_stage(site, mode) as door:
        for scene in scenes:
            result = attempt(door, scene.card, scene.image)
            _show(scene.title, result, as_json)
            if (result.outcome, result.unlocked) != (scene.expected, scene.expected == "granted"):
                surprises.append(f"'{scene.title}' should have been {scene.expected}")
    if surprises:
        raise DigitgateError("; ".join(surprises))


def _try_images(
    site: "PracticeSite", mode: Mode, enrolment: tuple[str, ...], tries: tuple[str, ...], as_json: bool
) -> None:
    from digitgate.access.reports import Outcome
    from digitgate.images import read_scan
    from digitgate.runtime.protocol import Clear
    from digitgate_sim.demo.stage import Result, attempt, open_stage

    probes = []
    for file in enrolment:
        try:
            probes.append(site.model.encode(read_scan(Path(file))))
        except Retry as retry:
            raise DigitgateError(f"cannot enrol from {printable(file)} ({retry.reason}). {retry}") from retry
    member = site.add(() if mode is Mode.CARD_ONLY else (site.model.enrol(probes),), mode)
    if member.record and member.record.in_store:
        click.echo("The template is too large for a 2K card, so it lives in the door's store.", err=True)
    unreadable = []
    with open_stage(site, mode) as door:
        for file in tries:
            try:
                image = read_scan(Path(file))
            except DigitgateError as error:
                unreadable.append(str(error))
                _show(file, Result(Outcome.RETRY, "unreadable", unlocked=False), as_json)
                continue
            _show(file, attempt(door, member.card, image), as_json)
            door.tell(Clear())  # each try stands alone, or a run of strangers would lock the holder out
    if unreadable:
        raise DigitgateError("\n".join(unreadable))


def _show(what: str, result: "Result", as_json: bool) -> None:
    if as_json:
        line = {"file": what, "outcome": result.outcome, "reason": result.reason, "unlocked": result.unlocked}
        click.echo(json.dumps(line))
        return
    outcome = click.style(f"{result.outcome.upper():8}", fg=COLOURS.get(result.outcome), bold=True)
    relay = "the relay pulsed" if result.unlocked else "the door stayed locked"
    click.echo(f"{printable(what)}\n  {outcome}{relay}. {EXPLANATIONS.get(result.reason, result.reason)}")
