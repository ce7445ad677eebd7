"""Consented scans for calibration: the only way that a scan reaches a disk."""

import fcntl
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import cv2
from msgspec import Struct

from digitgate.biometrics.arrays import Grey
from digitgate.errors import DigitgateError
from digitgate.files import read_limited, write_whole
from digitgate_admin.site import Site
from digitgate_admin.site.person import Consent, Person
from digitgate_lab.labels import LIMIT, read_labels

SETTING = "calibration scans"
LABELS, HEADER = "labels.csv", b"file,subject,visit\n"
STATEMENT = "Images of my fingers may be kept on disk, under my id, to calibrate this site's doors."


class Collection(Struct, frozen=True):
    holder: str
    folder: str  # of this person's scans alone
    consent: Consent


def collections_of(site: Site, holder: str) -> list[Collection]:
    """They outlast an erasure, which cannot reach the files and so must list them."""
    return [collection for collection in _collections(site) if collection.holder == holder]


def prepare(folder: Path) -> None:
    """Make the folder, closed to others. One that holds other things is left alone."""
    with _sole_use(folder):
        labels = folder / LABELS
        is_new = not any(folder.iterdir())
        if not is_new and not (labels.is_file() and read_limited(labels, LIMIT).startswith(HEADER)):
            raise DigitgateError(f"{folder} holds other files, or a {LABELS} in another layout: name a new folder")
        folder.chmod(0o700)
        if is_new:
            write_whole(labels, HEADER)


def keep(site: Site, folder: Path, person: Person, consent: Consent, scans: Sequence[Grey]) -> int:
    """Save one visit's scans, and return its number. The site hears first, so that no file is ever unaccounted for."""
    own, labels = folder.resolve() / person.id, folder / LABELS
    with site.change():
        site.people.again(person)
        others = [other for other in _collections(site) if other.folder != str(own)]
        site.db.put(SETTING, [*others, Collection(person.id, str(own), consent)])
        site.audit("scans-collected", person.id, f"{len(scans)} scans, with consent")
    with _sole_use(folder):
        visits = {label.visit for label in read_labels(labels) if label.subject == person.id}
        visit = 1 + max((int(visit) for visit in visits if visit.isdecimal()), default=0)
        own.mkdir(0o700, exist_ok=True)
        lines = read_limited(labels, LIMIT).splitlines()
        for number, scan in enumerate(scans, 1):
            file = f"{person.id}/{visit}-{number}.png"
            write_whole(folder / file, cv2.imencode(".png", scan)[1].tobytes())
            lines.append(f"{file},{person.id},{visit}".encode())
        write_whole(labels, b"\n".join([*lines, b""]))
    return visit


def _collections(site: Site) -> list[Collection]:
    return site.db.get(SETTING, list[Collection], list[Collection]())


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
