"""The site's SQLite file: transactions, the rising serial, and named settings."""

import sqlite3
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from digitgate.errors import DigitgateError
from digitgate.formats import pack, unpack
from digitgate.store import is_damage

T = TypeVar("T")
D = TypeVar("D")
FORMAT = 1
PATIENCE = 30  # seconds to wait for another technician's change; none is held open across a prompt
# A row's `serial` is that of its last change that doors must learn, or 0.
SCHEMA = f"""
    CREATE TABLE settings (name TEXT PRIMARY KEY, serial INT NOT NULL, value BLOB NOT NULL);
    CREATE TABLE people (
        id TEXT PRIMARY KEY, serial INT NOT NULL, folded TEXT NOT NULL, staff_id TEXT, badge BLOB, number INT,
        ends TEXT, issue INT NOT NULL, lapsed REAL, person BLOB NOT NULL
    );
    CREATE INDEX people_by_serial ON people (serial) WHERE serial > 0;
    CREATE TABLE templates (id TEXT PRIMARY KEY, sealed BLOB NOT NULL);
    CREATE TABLE denials (id TEXT PRIMARY KEY, serial INT NOT NULL, issue INT, term INT, erased INT);
    CREATE TABLE models (fingerprint TEXT PRIMARY KEY, serial INT NOT NULL, file BLOB NOT NULL);
    CREATE TABLE doors (name TEXT PRIMARY KEY, door BLOB NOT NULL);
    CREATE TABLE unlogged (event BLOB NOT NULL);
    PRAGMA user_version = {FORMAT};
"""


class SiteError(DigitgateError):
    pass


class SiteDamaged(SiteError):
    def __init__(self, path: Path, cause: object) -> None:
        super().__init__(f"{path} is damaged ({cause}): see 'digitgate site restore --help'")


class Database:
    """Any thread may call it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._lock = threading.RLock()
        self._stamp = 0
        with self._explained():
            self._db = sqlite3.connect(path, timeout=PATIENCE, isolation_level=None, check_same_thread=False)
            self._db.executescript("PRAGMA secure_delete = ON; PRAGMA synchronous = EXTRA; PRAGMA temp_store = MEMORY")
            self._db.execute("PRAGMA cache_size = -50000")  # KiB; ids are random, so an import touches every page
        if self.one("PRAGMA user_version") > FORMAT:
            raise SiteError(f"{path} is from a newer digitgate: upgrade this machine")

    def create_tables(self) -> None:
        with self._explained():
            self._db.executescript(f"BEGIN; {SCHEMA} COMMIT;")

    @property
    def in_transaction(self) -> bool:
        with self._lock:
            return self._db.in_transaction

    @contextmanager
    def transaction(self, *, write: bool = True) -> Iterator[None]:
        """All of it or none. One inside another is part of the outer one."""
        with self._explained():
            if self._db.in_transaction:
                yield
                return
            try:
                self._db.execute("BEGIN IMMEDIATE" if write else "BEGIN")
                yield
                self._db.commit()
            finally:
                self._stamp = 0
                self._db.rollback()

    def rows(self, query: str, *values: object) -> list[Any]:
        with self._explained():
            return self._db.execute(query, values).fetchall()

    def one(self, query: str, *values: object) -> Any:
        rows = self.rows(query, *values)
        return rows[0][0] if rows else None

    def many(self, statement: str, rows: Iterable[Sequence[object]]) -> None:
        with self.transaction():
            self._db.executemany(statement, rows)

    def get(self, name: str, kind: type[T], default: D) -> T | D:
        value = self.one("SELECT value FROM settings WHERE name = ?", name)
        return default if value is None else unpack(value, kind, f"the site's {name}")

    def put(self, name: str, value: object, serial: int = 0) -> None:
        self.rows("INSERT OR REPLACE INTO settings VALUES (?, ?, ?)", name, serial, pack(value))

    def changed_at(self, name: str) -> int:
        return int(self.one("SELECT serial FROM settings WHERE name = ?", name) or 0)

    @property
    def serial(self) -> int:
        return self.get("serial", int, 1)

    def stamp(self, at_least: int = 0) -> int:
        """The serial of the open transaction. It rises only for a change that doors must learn."""
        with self._lock:
            if not self._db.in_transaction:
                raise RuntimeError("a change needs a transaction")
            if not self._stamp or self._stamp < at_least:
                self._stamp = max(self.serial + 1, at_least)
                self.put("serial", self._stamp)
            return self._stamp

    def check(self) -> None:
        if (verdict := self.one("PRAGMA integrity_check(1)")) != "ok":
            raise SiteDamaged(self.path, " ".join(verdict.split()))

    def image(self) -> bytes:
        with self.transaction(write=False):
            self.one("SELECT count(*) FROM settings")  # takes the read lock
            return self._db.serialize()

    def close(self) -> None:
        self._db.close()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        with self._lock:
            try:
                yield
            except sqlite3.Error as error:
                if getattr(error, "sqlite_errorcode", 0) & 0xFF == sqlite3.SQLITE_BUSY:
                    raise SiteError("another command is changing the site, and this one waited: try again") from error
                if is_damage(error):
                    raise SiteDamaged(self.path, error) from error
                raise SiteError(f"cannot use {self.path}: {error}") from error
