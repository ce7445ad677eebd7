"""Consented scans for calibration: the only way that a scan reaches a disk."""

import csv
import fcntl
import io
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import cv2

from digitgate.biometrics.arrays import Grey
from digitgate.errors import DigitgateError
from digitgate.files import read_limited, write_whole
from digitgate_admin.site import Site
from digitgate_admin.site.person import Consent, Person
from digitgate_admin.site.scans import Collection, note_collections
from digitgate_lab.labels import LIMIT, read_labels

LABELS = "labels.csv"
STATEMENT = "Images of my fingers may be kept on disk, under my id, to calibrate this site's doors."


def prepare(folder: Path) -> None:
    """Make the folder, closed to others. One that holds other things is left alone."""
    with _sole_use(folder):
        labels = folder / LABELS
        if labels.exists():
            read_labels(labels)
        elif any(folder.iterdir()):
            raise DigitgateError(f"{folder} holds other files, and no {LABELS}: name a new folder")
        else:
            write_whole(labels, _as_csv([]))
        folder.chmod(0o700)


def keep(site: Site, folder: Path, person: Person, consent: Consent, scans: Sequence[Grey]) -> int:
    """Save one visit's scans, and return its number. The site hears first, so that no file is ever unaccounted for."""
    own, labels = folder.resolve() / person.id, folder / LABELS
    with site.change():
        site.people.again(person)
        note_collections(site, [Collection(person.id, str(own), consent)])
        site.audit("scans-collected", person.id, f"{len(scans)} scans, with consent")
    with _sole_use(folder):
        rows = [(label.file, label.subject, label.visit) for label in read_labels(labels)]
        if (saved := read_limited(labels, LIMIT)) != _as_csv(rows):  # someone's own columns or notes would be lost
            write_whole(folder / f"{LABELS}.old", saved)
        labelled = {visit for _, subject, visit in rows if subject == person.id}
        visit = next(visit for visit in count(1) if str(visit) not in labelled and not any(own.glob(f"{visit}-*")))
        own.mkdir(0o700, exist_ok=True)
        for number, scan in enumerate(scans, 1):
            file = f"{person.id}/{visit}-{number}.png"
            write_whole(folder / file, cv2.imencode(".png", scan)[1].tobytes())
            rows.append((file, person.id, str(visit)))
        write_whole(labels, _as_csv(rows))
    return visit


def _as_csv(rows: list[tuple[str, str, str]]) -> bytes:
    csv.writer(text := io.StringIO(), lineterminator="\n").writerows([("file", "subject", "visit"), *rows])
    return text.getvalue().encode()


@contextmanager
def _sole_use(folder: Path) -> Iterator[None]:
    try:
        folder.mkdir(0o700, parents=True, exist_ok=True)
        handle = os.open(folder, os.O_RDONLY)
        try:
            fcntl.flock(handle, fcntl.LOCK_EX)
            yield
        finally:
            os.close(handle)
    except OSError as error:
        raise DigitgateError(f"cannot keep scans in {folder}: {error.strerror}") from error
