"""A staff list of 100,000 people, and daily work on a site of that size, through the real command."""

import os
import tempfile
from collections.abc import Iterator
from datetime import date, timedelta
from pathlib import Path

from digitgate_admin.site import Site
from digitgate_lab.bench.commands import DIGITGATE, seconds_to_run
from digitgate_lab.bench.figure import Figure

PEOPLE = 100_000
DAILY = {
    "show one": ["people", "show", "Zoë Person 7"],
    "suspend one": ["people", "suspend", "Zoë Person 7"],
    "erase one": ["people", "erase", "Zoë Person 7", "--yes"],
    "list all": ["people", "list"],
    "back up": ["site", "backup"],
}


def measure() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        site, staff = Path(folder, "site"), Path(folder, "staff.csv")
        Site.create(site, "a passphrase for the bench", cost=1).close()

        def seconds(*words: str) -> float:
            return seconds_to_run([DIGITGATE, *words, "--site", str(site)], dict(os.environ))

        for what, year, goal in (("import", 2090, 10), ("import a new date for each, and audit it", 2091, None)):
            rows = "".join(_row(number, year) for number in range(PEOPLE))
            staff.write_text(f"name;staff id;groups;valid until;badge\n{rows}", "utf-8-sig")
            taken = seconds("people", "import", str(staff), "--yes")
            yield Figure(f"{PEOPLE:,} people: {what}", taken, "s", at_most=goal)
        for what, words in DAILY.items():
            yield Figure(f"{PEOPLE:,} people: {what}", seconds(*words), "s")


def _row(number: int, year: int) -> str:
    last_day, badge = date(year, 1, 1) + timedelta(number % 1000), (0x04 << 48 | number).to_bytes(7)
    return f"Zoë Person {number};{number:08};everyone;{last_day:%d.%m.%Y};{badge.hex(':')}\n"
