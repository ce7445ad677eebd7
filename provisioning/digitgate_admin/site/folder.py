"""The site's folder. Its owner can read it, the admins' group can if there is one, and nobody else."""

import fcntl
import grp
import os
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from digitgate.errors import DigitgateError

ADMIN_GROUP = "digitgate-admin"
DATABASE, EVENTS, BACKUPS = "site.db", "events.db", "backups"


class NoSite(DigitgateError):
    pass


def has_site(folder: Path) -> bool:
    try:
        (folder / DATABASE).stat()
    except (FileNotFoundError, NotADirectoryError):
        return False
    except OSError as error:
        advice = f"join the group {ADMIN_GROUP} and log in again, or use sudo"
        raise DigitgateError(f"cannot open the site in {folder} ({error.strerror}): {advice}") from error
    return True


def prepare_folder(folder: Path) -> None:
    """Make the folder, or close an empty one to outsiders. One that is setgid stays shared with its group."""
    try:
        folder.mkdir(0o700, parents=True, exist_ok=True)
        ours = (DATABASE, "events.", BACKUPS, "fleet", "lost+found", ".")
        if not has_site(folder) and not all(entry.name.startswith(ours) for entry in folder.iterdir()):
            raise DigitgateError(f"{folder} holds other files: give the site a folder of its own with --site")
        mode = stat.S_IMODE(folder.stat().st_mode)
        wanted = 0o2770 if mode & stat.S_ISGID or _give_to_admins(folder) else 0o700
        if mode != wanted:
            folder.chmod(wanted)
        with suppress(FileExistsError):
            (folder / BACKUPS).mkdir(wanted)
            (folder / BACKUPS).chmod(wanted)
    except OSError as error:
        advice = "use sudo, or name a folder of your own with --site"
        raise DigitgateError(f"cannot keep a site in {folder} ({error.strerror}): {advice}") from error


@contextmanager
def sole_use(folder: Path) -> Iterator[None]:
    """Held while the database file itself is made or replaced."""
    try:
        handle = os.open(folder, os.O_RDONLY)
        try:
            fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
            for draft in folder.glob(f".{DATABASE}.*"):  # of a command that was killed; it may hold names
                shutil.rmtree(draft) if draft.is_dir() else draft.unlink()
            yield
        finally:
            os.close(handle)
    except BlockingIOError as error:
        raise DigitgateError(f"another command is creating or restoring the site in {folder}") from error
    except OSError as error:
        raise DigitgateError(f"cannot write the site in {folder}: {error.strerror}") from error


def damaged_databases(folder: Path) -> list[Path]:
    """Those that a restore set aside, with their journals."""
    return sorted(folder.absolute().glob(f"{DATABASE}.damaged-*"))


def set_database_aside(folder: Path) -> None:
    names = (f"{DATABASE}.damaged-{number}" for number in count(1))
    aside = next(name for name in names if not (folder / name).exists())
    for suffix in ("", "-journal"):
        with suppress(FileNotFoundError):
            (folder / f"{DATABASE}{suffix}").rename(folder / f"{aside}{suffix}")


def file_mode(folder: Path) -> int:
    return 0o660 if folder.stat().st_mode & stat.S_ISGID else 0o600


def create_file(path: Path) -> None:
    """An empty file that the folder's users share, whatever the umask. One that exists is left alone."""
    with suppress(FileExistsError):
        handle = os.open(path, os.O_CREAT | os.O_EXCL, 0o600)
        os.fchmod(handle, file_mode(path.parent))
        os.close(handle)


def _give_to_admins(folder: Path) -> bool:
    try:
        os.chown(folder, -1, grp.getgrnam(ADMIN_GROUP).gr_gid)
    except (KeyError, PermissionError):
        return False
    return True
