"""Questions to a site's log of a million events, through the real command."""

import os
import random
import statistics
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from digitgate.access.reports import Outcome
from digitgate.audit import LoggedEvent
from digitgate_admin.site import Person, Site
from digitgate_lab.bench.commands import DIGITGATE, seconds_to_run
from digitgate_lab.bench.figure import Figure

EVENTS, PEOPLE, DOORS, DAYS, ROUNDS = 1_000_000, 2000, 10, 365, 3
SHARES = {
    (Outcome.GRANTED, "card"): 600,
    (Outcome.EXIT, "button"): 340,
    (Outcome.RETRY, "moved"): 49,
    (Outcome.DENIED, "no-match"): 10,
    (Outcome.ALARM, "held-open"): 1,
}
QUESTIONS = {
    "one person's year": ["--person", "Person 7", "--limit", "0"],
    "who came in on Friday": ["--on", "last friday", "--outcome", "granted"],
    "one door's month, as CSV": ["--door", "door-3", "--since", "30d", "--csv"],
    "the year's denials, as JSON": ["--outcome", "denied", "--json"],
    "one door's alarms": ["--door", "door-3", "--outcome", "alarm"],
    "a reason that never occurs": ["--reason", "forced-open"],
}


def measure() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        with Site.create(Path(folder), "a passphrase for the bench", "Europe/Paris", cost=1) as site:
            people = [Person.new(f"Person {number}") for number in range(PEOPLE)]
            site.people.put(*people)
            site.log.add(_events([person.id for person in people]))
        for question, options in QUESTIONS.items():
            command = [DIGITGATE, "log", "--site", folder, *options]
            seconds = statistics.median(seconds_to_run(command, dict(os.environ)) for _ in range(ROUNDS))
            yield Figure(f"{EVENTS:,} events: {question}", seconds, "s", at_most=1)


def _events(holders: list[str]) -> Iterator[LoggedEvent]:
    draw, span, now = random.Random(0), DAYS * 86400, time.time()
    for number, (outcome, reason) in enumerate(draw.choices(list(SHARES), list(SHARES.values()), k=EVENTS)):
        holder = "" if outcome in (Outcome.EXIT, Outcome.ALARM) else draw.choice(holders)
        when, door = now - span * (1 - number / EVENTS), f"door-{draw.randrange(DOORS)}"
        yield LoggedEvent(f"{number:020x}", when, True, door, outcome, reason, holder)
