"""Restoring a backup. It is brought up to date in a folder of its own, and only then takes the site's place."""

import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from digitgate.errors import DigitgateError
from digitgate.files import replacing, write_whole
from digitgate.vault import SiteKeys
from digitgate_admin.site.archive import Contents
from digitgate_admin.site.backups import back_up, known_backups
from digitgate_admin.site.database import SiteDamaged
from digitgate_admin.site.delivery import Receipt, listen
from digitgate_admin.site.folder import DATABASE, EVENTS, file_mode, has_site, prepare_folder, sole_use
from digitgate_admin.site.people import HIGHEST_NUMBER
from digitgate_admin.site.site import Site

# How far numbers jump, in case the clock is wrong. Otherwise the clock itself puts them past any that were lost.
SERIAL_GAP, NUMBER_GAP = 1_000_000, 1000
_START_OF_2026 = 1_767_225_600
HIGHEST_SERIAL = 2**62  # whatever a door claims


@dataclass(frozen=True)
class Draft:
    site: Site
    receipts: list[Receipt]  # who was asked what has changed since the backup
    withdrawn: int  # people whose erasure, revocation or suspension the backup did not know of
    commit: Callable[[], None]


def start_afresh(site: Site) -> None:
    """Put every counter past whatever another copy of the site may have used. Doors then get the whole roster."""
    with site.change():
        now, doors = int(time.time()), site.doors.all()
        heard = min(max((door.ahead for door in doors), default=0), HIGHEST_SERIAL)
        site.db.put("floor", site.db.stamp(max(site.serial + SERIAL_GAP, heard + SERIAL_GAP, now)))
        used = [site.number_floor, *(max(denial.issue, denial.term) for denial in site.people.denials())]
        highest = max(number for number in (*used, 0) if number < HIGHEST_NUMBER // 2)
        site.db.put("number floor", max(highest + NUMBER_GAP, (now - _START_OF_2026) // 60))
        for door in doors:
            site.doors.put(replace(door, serial=0, denied=0, ahead=0, key_versions=()))


@contextmanager
def drafting(contents: Contents, keys: SiteKeys, folder: Path) -> Iterator[Draft]:
    """Nothing changes, here or at any door, until `commit` is called."""
    prepare_folder(folder)
    with ExitStack() as stack:
        stack.enter_context(sole_use(folder))
        present = _present_site(folder, keys, stack)
        stage = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=folder, prefix=f".{DATABASE}.")))
        write_whole(stage / DATABASE, contents.database, file_mode(folder))
        write_whole(stage / EVENTS, contents.events, file_mode(folder))
        site = stack.enter_context(Site(stage))
        site.db.check()
        before = set(site.people.denials())
        with site.change():
            if present:
                _carry_over(present, site)
            start_afresh(site)
            site.db.rows("UPDATE people SET lapsed = NULL")  # they may have been renewed since
        receipts = listen(site, site.doors.all())
        start_afresh(site)

        def commit() -> None:
            if present:
                back_up(present)
            with ExitStack() as last_word:
                if present:
                    last_word.enter_context(present.db.transaction())
                    site.people.deny(present.people.denials())
                    site.db.put("backups", known_backups(present))
                site.settle()
                site.close()
                _move_in(stage, folder, keep_events=present is not None)

        yield Draft(site, receipts, len(set(site.people.denials()) - before), commit)


def _present_site(folder: Path, keys: SiteKeys, stack: ExitStack) -> Site | None:
    """The site that is being replaced, if it can still be read."""
    with suppress(SiteDamaged), ExitStack() as opening:
        if has_site(folder):
            site = opening.enter_context(Site(folder))
            if site.keyring.site != keys.site:
                raise DigitgateError(
                    f"{folder} holds another site than this backup does: name a new folder with --site"
                )
            site.db.check()
            stack.enter_context(opening.pop_all())
            return site
    return None


def _carry_over(present: Site, site: Site) -> None:
    """What must not go back in time: denials, keys, counters, and which doors are trusted."""
    site.people.deny(present.people.denials())
    site.db.put("keyring", present.keyring.raised(site.keyring.newest, site.keyring.oldest))
    site.db.put("number floor", max(site.number_floor, present.number_floor))
    site.db.stamp(present.serial)
    if present.lockdown:
        site.set_lockdown(present.lockdown.on)
    for row in present.db.rows("SELECT * FROM settings WHERE name = 'fleet'"):
        site.db.rows("INSERT OR REPLACE INTO settings VALUES (?, ?, ?)", *row)
    for door in site.doors.all():
        site.doors.remove(door.name)
    for door in present.doors.all():
        site.doors.put(door)


def _move_in(stage: Path, folder: Path, keep_events: bool) -> None:
    """The site exists once its database does, so that goes last."""
    if not keep_events:
        for suffix in ("-wal", "-shm"):
            (folder / f"{EVENTS}{suffix}").unlink(missing_ok=True)
        with replacing(folder / EVENTS, file_mode(folder)) as draft:
            shutil.copyfile(stage / EVENTS, draft)
    (folder / f"{DATABASE}-journal").unlink(missing_ok=True)  # it would be played into the new file
    with replacing(folder / DATABASE, file_mode(folder)) as draft:
        shutil.copyfile(stage / DATABASE, draft)
