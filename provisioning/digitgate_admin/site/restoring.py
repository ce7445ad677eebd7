"""Restoring a backup. It is brought up to date in a folder of its own, and only then takes the site's place."""

import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from digitgate.errors import DigitgateError
from digitgate.eventlog import EventLog
from digitgate.files import replacing, write_whole
from digitgate.formats import pack
from digitgate.store import StoreDamaged
from digitgate.vault import SiteKeys
from digitgate_admin.site.archive import Contents
from digitgate_admin.site.backups import Backup, back_up, known_backups
from digitgate_admin.site.database import SiteDamaged
from digitgate_admin.site.delivery import Receipt, listen
from digitgate_admin.site.folder import (
    BACKUPS,
    DATABASE,
    EVENTS,
    file_mode,
    has_site,
    prepare_folder,
    set_database_aside,
    sole_use,
)
from digitgate_admin.site.hearing import HIGHEST_NUMBER, raise_keys
from digitgate_admin.site.keys import Keyring
from digitgate_admin.site.narrowing import keep_rules, narrow_people
from digitgate_admin.site.person import Person
from digitgate_admin.site.scans import all_collections, note_collections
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
    has_present: bool  # whether the folder holds a site that can be read; only then are the next two known
    narrowed: list[Person]  # people who keep less access than the backup gave them
    kept_rules: bool  # whether the present groups, hours and holidays stand in for different ones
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
            held = door.key_versions if door.is_doubted() else ()
            site.doors.put(replace(door, serial=0, denied=0, ahead=0, key_versions=held))


@contextmanager
def drafting(file: Path, contents: Contents, keys: SiteKeys, folder: Path) -> Iterator[Draft]:
    """Nothing changes, here or at any door, until `commit` is called."""
    prepare_folder(folder)
    with ExitStack() as stack:
        stack.enter_context(sole_use(folder))
        present, keep_events = _present_site(folder, keys, stack), _has_events(folder)
        site = _stage(contents, folder, keep_events, stack)
        before, rules_changed = set(site.people.denials()), site.db.changed_at("rules")
        expected = max(each.keyring.newest for each in (site, present or site))
        receipts = _ask_doors(site, present, site.keyring)
        if (found := site.keyring).newest > expected:
            # A door that the lost rotation shut out may have answered first, and been believed.
            site = _stage(contents, folder, keep_events, stack)
            receipts = _ask_doors(site, present, found)

        def narrow() -> tuple[list[Person], bool]:
            if not present:
                return [], False
            with site.change():
                site.people.deny(present.people.denials())
                narrowed = narrow_people(site, present)
                return narrowed, present.db.changed_at("rules") >= rules_changed and keep_rules(site, present)

        def commit() -> None:
            if present:
                back_up(present)
            with ExitStack() as last_word:
                if present:
                    last_word.enter_context(present.db.transaction())
                    narrow()  # again, for what changed while the question was open
                    note_collections(site, all_collections(present))
                _note_backups(site, present, folder, Backup(str(file.absolute()), contents.time))
                site.settle()
                if keep_events:  # the next command puts the restore's own entries in the log that stays
                    site.db.many("INSERT INTO unlogged VALUES (?)", [[pack(each)] for each in site.log.after(None, -1)])
                site.close()
                _move_in(site.folder, folder, keep_events, is_damaged=not present)

        narrowed, kept_rules = narrow()
        withdrawn = len(set(site.people.denials()) - before)
        yield Draft(site, receipts, withdrawn, present is not None, narrowed, kept_rules, commit)


def _stage(contents: Contents, folder: Path, keep_events: bool, stack: ExitStack) -> Site:
    stage = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=folder, prefix=f".{DATABASE}.")))
    write_whole(stage / DATABASE, contents.database, file_mode(folder))
    write_whole(stage / EVENTS, b"" if keep_events else contents.events, file_mode(folder))
    site = stack.enter_context(Site(stage))
    site.db.check()
    return site


def _ask_doors(site: Site, present: Site | None, known: Keyring) -> list[Receipt]:
    with site.change():
        if present:
            _carry_over(present, site)
        start_afresh(site)
        if not present:  # nothing says that the backup's doors are still the site's
            site.doors.require_key(site.keyring.newest)
        raise_keys(site, known.newest, known.oldest)
        site.db.rows("UPDATE people SET lapsed = NULL")  # they may have been renewed since
    receipts = listen(site, site.doors.all())
    start_afresh(site)
    return receipts


def _has_events(folder: Path) -> bool:
    with suppress(StoreDamaged), closing(EventLog(folder / EVENTS)) as log:
        return log.path.exists() and bool(log.after(None, 1))
    return False


def _note_backups(site: Site, present: Site | None, folder: Path, restored: Backup) -> None:
    """No backup lists itself, or those that came after it."""
    beside = [Backup(str(path), path.stat().st_mtime) for path in (folder / BACKUPS).absolute().glob("*.backup")]
    by_path = {backup.path: backup for backup in (*beside, restored, *known_backups(present or site))}
    site.db.put("backups", sorted(by_path.values(), key=lambda backup: backup.time))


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
    site.db.put("keyring", present.keyring)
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


def _move_in(stage: Path, folder: Path, keep_events: bool, is_damaged: bool) -> None:
    """The site exists once its database does, so that goes last."""
    if not keep_events:
        with replacing(folder / EVENTS, file_mode(folder)) as draft:
            shutil.copyfile(stage / EVENTS, draft)
            if (folder / EVENTS).exists():
                EventLog(folder / EVENTS).set_aside()
            for suffix in ("-wal", "-shm"):
                (folder / f"{EVENTS}{suffix}").unlink(missing_ok=True)
    with replacing(folder / DATABASE, file_mode(folder)) as draft:
        shutil.copyfile(stage / DATABASE, draft)
        if is_damaged:
            set_database_aside(folder)
        (folder / f"{DATABASE}-journal").unlink(missing_ok=True)  # it would be played into the new file
