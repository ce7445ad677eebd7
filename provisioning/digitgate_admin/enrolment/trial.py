"""A test entry: the door's own reading, matching and rules, with no door opened."""

from collections import defaultdict
from datetime import UTC, datetime

from msgspec import Struct

from digitgate.access.events import Claim
from digitgate.access.policy import refusal
from digitgate.access.reports import Refusal
from digitgate.access.roster import Mode
from digitgate.access.settings import DoorSettings, Timing
from digitgate.biometrics.retry import Retry
from digitgate.card.reading import read_record
from digitgate.errors import DigitgateError
from digitgate.runtime.recogniser import Denied, Recogniser
from digitgate_admin.cli.output import say
from digitgate_admin.enrolment.cards import bearer
from digitgate_admin.site import Person, Site
from digitgate_admin.station.coaching import capture, with_card
from digitgate_admin.station.devices import Station

TRIES = 3


class Trial(Struct, frozen=True):
    opens: list[str]  # the doors whose rules admit the holder now
    refused: dict[str, list[str]]  # the others, by reason


def held_templates(site: Site, station: Station, person: Person) -> tuple[bytes, ...]:
    """From the card, read with no more than a door's keys, or from the store."""
    keys = site.unlock()
    if person.holder.mode.has_record:
        record = with_card(station, lambda link: read_record(link, keys.for_door("desk")))
        if (found := bearer(site, record)) is None or found.id != person.id:
            raise DigitgateError(f"the card on the reader is not the present card of {person.label}")
        if not record.in_store:
            return record.templates
    return site.people.templates(person.id, keys)


def prove_hand(site: Site, station: Station, templates: tuple[bytes, ...], title: str) -> None:
    """Return only once a fresh scan matches."""
    door, activation = Recogniser(), site.models.activation
    door.activate(door.prepare(activation, site.models.file))
    for _ in range(TRIES):
        try:
            door.verify(capture(station, door.models[activation.active], title).scan, templates)
        except Retry as retry:
            say(str(retry))
        except Denied as denied:
            if denied.reason is not Refusal.NO_MATCH:
                raise DigitgateError("no model that doors run can read the template: enrol the person again") from None
            say("The fingers did not match.")
        else:
            return
    raise DigitgateError(f"the fingers did not match in {TRIES} tries: if this is the holder, enrol them again")


def try_entry(site: Site, station: Station, person: Person) -> Trial:
    templates, holder = held_templates(site, station, person), person.holder
    if holder.mode is not Mode.CARD_ONLY:
        prove_hand(site, station, templates, "Test entry")
    claim, rules, now = Claim(holder.id, holder.mode, holder.issue), site.rules, datetime.now(UTC)
    verdicts = defaultdict(list)
    for door in site.doors.all():
        settings = DoorSettings(door.name, frozenset(Mode), Timing())
        verdicts[str(refusal(claim, person.standing, settings, rules, now) or "")].append(door.name)
    return Trial(verdicts.pop("", []), dict(verdicts))


def describe(trial: Trial) -> str:
    lines = ["Test entry passed.", *[f"The rules admit them now at: {', '.join(trial.opens)}."] * bool(trial.opens)]
    lines += [f"Refused now ({reason}) at: {', '.join(doors)}." for reason, doors in trial.refused.items()]
    return "\n".join(lines)
