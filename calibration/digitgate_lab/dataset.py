"""Labelled scans. Images stay on disk until they are asked for, so a set of any size fits in memory."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from digitgate.biometrics.arrays import Grey
from digitgate.images import read_scan


@dataclass(frozen=True)
class Scan:
    file: str
    subject: str
    visit: str
    path: Path
    digest: str = ""  # of the pixels, so that a copy in another format is known too

    def image(self) -> Grey:
        return read_scan(self.path)


@dataclass(frozen=True)
class Dataset:
    folder: Path
    scans: tuple[Scan, ...]
    notes: tuple[str, ...] = ()  # whatever was odd or left out, each naming its files

    @property
    def people(self) -> dict[str, list[Scan]]:
        people: dict[str, list[Scan]] = {}
        for scan in self.scans:
            people.setdefault(scan.subject, []).append(scan)
        return people

    def only(self, subjects: Iterable[str]) -> "Dataset":
        wanted = set(subjects)
        return replace(self, scans=tuple(scan for scan in self.scans if scan.subject in wanted))

    def by_visit(self) -> tuple[list[Scan], list[Scan]]:
        """The scans of the visit that each person's first scan belongs to, and all the others."""
        first = {subject: own[0].visit for subject, own in self.people.items()}
        return (
            [scan for scan in self.scans if scan.visit == first[scan.subject]],
            [scan for scan in self.scans if scan.visit != first[scan.subject]],
        )
