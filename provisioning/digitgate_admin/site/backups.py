"""Making backups, and knowing where they are."""

import re
import sqlite3
import time
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

from msgspec import Struct

from digitgate.errors import DigitgateError
from digitgate.files import write_whole
from digitgate_admin.site.archive import BACKUP_LIMIT, Contents, seal_backup
from digitgate_admin.site.folder import BACKUPS, EVENTS, file_mode
from digitgate_admin.site.site import Site

KEPT = 30


class Backup(Struct, frozen=True):
    path: str
    time: float


def known_backups(site: Site) -> list[Backup]:
    """Oldest first. Copies that were made of them are not known."""
    return site.db.get("backups", list[Backup], [])


def back_up(site: Site, target: Path | None = None, keep: int | None = None) -> Path:
    """`target` is a folder or a new file. In a folder, only the site's newest `keep` backups stay."""
    if target is None:
        target, keep = site.folder / BACKUPS, keep or KEPT
        _make_folder(target, site.folder)
    series = _series(site, target) if target.is_dir() else None
    path = target.absolute() if series is None else target.absolute() / _name(site, max(series, default=0) + 1)
    if path.exists():
        raise DigitgateError(f"{path} exists already: name a new file, or a folder")
    contents = Contents(time.time(), site.clock.trusted, site.db.image(), _events(site))
    sealed = seal_backup(contents, site.keyring)
    if len(sealed) > BACKUP_LIMIT:
        raise DigitgateError(f"the backup is over {BACKUP_LIMIT:,} bytes: keep fewer events with 'site retention'")
    write_whole(path, sealed, file_mode(site.folder) if path.is_relative_to(site.folder.absolute()) else 0o600)
    surplus = [series[number] for number in sorted(series, reverse=True)[keep - 1 :]] if series and keep else []
    for old in surplus:
        _remove(old)
    with site.change():
        gone = {str(old.absolute()) for old in (*surplus, path)}
        kept = [backup for backup in known_backups(site) if backup.path not in gone]
        site.db.put("backups", [*kept, Backup(str(path), contents.time)])
        site.audit("backup-made")
    if not contents.events:
        site.unsettled.append(f"the backup has no events, since {site.folder / EVENTS} cannot be read")
    return path


def _name(site: Site, number: int) -> str:
    return f"digitgate-{site.keyring.site.hex()[:8]}-{number:06}-{datetime.now(UTC):%Y-%m-%d}.backup"


def _series(site: Site, folder: Path) -> dict[int, Path]:
    """By number, not by date: a stale clock must not make the newest backup look the oldest."""
    pattern = re.compile(rf"digitgate-{site.keyring.site.hex()[:8]}-([0-9]+)-[0-9-]+\.backup")
    return {int(match[1]): path for path in folder.glob("*.backup") if (match := pattern.fullmatch(path.name))}


def _events(site: Site) -> bytes:
    """A damaged log must not cost the site its backup."""
    try:
        with closing(sqlite3.connect(site.log.path, timeout=30)) as db:
            db.execute("BEGIN")
            db.execute("SELECT 1 FROM events LIMIT 1").fetchall()
            return db.serialize()
    except sqlite3.Error:
        return b""


def _make_folder(folder: Path, parent: Path) -> None:
    try:
        if not folder.is_dir():
            folder.mkdir(0o700)
            folder.chmod(parent.stat().st_mode & 0o2770)
    except OSError as error:
        raise DigitgateError(f"cannot make {folder}: {error.strerror}") from error


def _remove(path: Path) -> None:
    try:
        path.unlink(missing_ok=True)
    except OSError as error:
        raise DigitgateError(f"the backup was made, but the old {path} cannot be removed: {error.strerror}") from error
