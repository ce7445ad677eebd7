"""The searchable log of events, in SQLite: a door's own, or a site's collected from all of its doors."""

import os
import sqlite3
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from digitgate.access.reports import Outcome
from digitgate.audit import LoggedEvent, Query
from digitgate.store import StoreDamaged, StoreError, is_damage

FORMAT = 1
FIELDS = "id, time, trusted, door, outcome, reason, holder, user, detail"
SCHEMA = f"""
    BEGIN IMMEDIATE;
    CREATE TABLE IF NOT EXISTS events (
        id TEXT UNIQUE, time REAL, trusted INT, door TEXT, outcome TEXT, reason TEXT, holder TEXT,
        user TEXT, detail TEXT
    );
    CREATE INDEX IF NOT EXISTS by_time ON events (time);
    CREATE INDEX IF NOT EXISTS by_holder ON events (holder, time);
    CREATE INDEX IF NOT EXISTS by_outcome ON events (outcome, time);
    CREATE INDEX IF NOT EXISTS by_door ON events (door);
    PRAGMA user_version = {FORMAT};
    COMMIT;
"""


class EventLog:
    """Any thread may call it. After an error, the next call opens the file anew."""

    def __init__(self, path: Path, mode: int = 0o600) -> None:
        self.path, self._mode = path, mode
        self._db: sqlite3.Connection | None = None
        self._lock = threading.RLock()

    def add(self, events: Iterable[LoggedEvent]) -> None:
        """An event that is here already is left as it is, so a batch may be sent twice."""
        rows = (
            (e.id, e.time, e.trusted, e.door, e.outcome.value, e.reason, e.holder, e.user, e.detail) for e in events
        )
        with self._open() as db:
            db.executemany(f"INSERT OR IGNORE INTO events ({FIELDS}) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)

    def find(self, query: Query) -> list[LoggedEvent]:
        """The newest events that match, oldest first."""
        terms, values = ["1"], list[object]()
        for column, wanted in (("holder", query.holders), ("outcome", query.outcomes), ("+door", query.doors)):
            if wanted:
                terms.append(f"{column} IN ({', '.join('?' * len(wanted))})")
                values += map(str, wanted)
        for test, bound in (("time >= ?", query.since), ("time < ?", query.until), ("reason = ?", query.reason)):
            if bound is not None:
                terms.append(test)
                values.append(bound)
        limit = -1 if query.limit is None else query.limit
        return self._select(f"{' AND '.join(terms)} ORDER BY time DESC, rowid DESC LIMIT ?", [*values, limit])[::-1]

    def after(self, last: str | None, limit: int) -> list[LoggedEvent]:
        """What was logged after the event with id `last`, in order. If that one is gone, from the oldest kept."""
        start = "coalesce((SELECT rowid FROM events WHERE id = ?), 0)"
        return self._select(f"rowid > {start} ORDER BY rowid LIMIT ?", [last, limit])

    def last_from(self, door: str) -> str | None:
        """The id to give that door's `after`, to collect what is missing here."""
        found = self._select("door = ? ORDER BY rowid DESC LIMIT 1", [door])
        return found[0].id if found else None

    def prune(self, keep: int, before: float | None) -> None:
        """Keep at most `keep` events. `before` must come from a trusted clock, and spares events timed by no such."""
        with self._open() as db:
            db.execute("DELETE FROM events WHERE rowid <= (SELECT max(rowid) FROM events) - ?", [keep])
            if before is not None:
                # An untrusted time says nothing, but such an event is older than a trusted one logged after it.
                db.execute(
                    "DELETE FROM events WHERE NOT trusted AND rowid <"
                    " (SELECT max(rowid) FROM events INDEXED BY by_time WHERE time < ? AND trusted)",
                    [before],
                )
                db.execute("DELETE FROM events WHERE time < ? AND trusted", [before])

    def set_aside(self) -> Path:
        """Move a damaged log out of the way, so that a new one begins."""
        aside = self.path.with_suffix(".damaged")
        with self._lock:
            self.close()
            try:
                self.path.replace(aside)
                for suffix in ("-wal", "-shm"):
                    Path(f"{self.path}{suffix}").unlink(missing_ok=True)
            except OSError as error:
                raise StoreError(f"cannot move the damaged event log {self.path}: {error.strerror}") from error
        return aside

    def close(self) -> None:
        with self._lock:
            if self._db:
                self._db.close()
            self._db = None

    def _select(self, where: str, values: list[object]) -> list[LoggedEvent]:
        with self._open() as db:
            rows = db.execute(f"SELECT {FIELDS} FROM events WHERE {where}", values)
            return [LoggedEvent(row[0], row[1], bool(row[2]), row[3], Outcome(row[4]), *row[5:]) for row in rows]

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        with self._lock:
            try:
                with self._db or self._connect() as db:
                    yield db
            except (sqlite3.Error, OSError, ValueError) as error:
                self.close()
                kind = StoreDamaged if is_damage(error) else StoreError
                raise kind(f"cannot use the event log {self.path}: {error}") from error

    def _connect(self) -> sqlite3.Connection:
        if not self.path.exists():
            os.close(os.open(self.path, os.O_CREAT | os.O_RDONLY, self._mode))
        db = self._db = sqlite3.connect(self.path, timeout=10, check_same_thread=False)
        db.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA secure_delete = ON")
        version = db.execute("PRAGMA user_version").fetchone()[0]
        if version > FORMAT:
            self.close()
            raise StoreError(f"the event log {self.path} is from a newer digitgate: upgrade")
        if version == 0:
            db.executescript(SCHEMA)
        return db
