"""The door's own copy of the roster, its templates and its models, in SQLite.

Rows are encrypted and bound to their place, so a damaged or edited one reads as a fault, never as a grant. Every call
opens the file anew: nothing goes stale, and a store that comes back is used at once.
"""

import hmac
import sqlite3
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import TypeVar

from msgspec import Struct, field

from digitgate.access.roster import Denial, Holder, Mode, Standing
from digitgate.access.schedule import Rules
from digitgate.errors import DigitgateError
from digitgate.files import replacing
from digitgate.formats import FormatError, pack, unpack
from digitgate.sealing import decrypt, encrypt
from digitgate.update import Activation, Enrolment, Lockdown, Update, UpdateRefused, fingerprint

T = TypeVar("T")
FORMAT = 1
SCHEMA = f"""
    CREATE TABLE head (sealed BLOB NOT NULL);
    CREATE TABLE holders (
        id TEXT PRIMARY KEY, badge BLOB, searched INT, denied INT, erased INT, line BLOB, templates BLOB
    );
    CREATE INDEX by_badge ON holders (badge) WHERE badge IS NOT NULL;
    CREATE INDEX denied ON holders (id) WHERE denied;
    CREATE TABLE models (fingerprint TEXT PRIMARY KEY, file BLOB NOT NULL);
    PRAGMA user_version = {FORMAT};
"""


class StoreError(DigitgateError):
    pass


class StoreDamaged(StoreError):
    pass


class Head(Struct, frozen=True):
    """What the store holds apart from people."""

    serial: int = 0
    rules: Rules = field(default_factory=Rules)
    activation: Activation = Activation()
    lockdown: Lockdown | None = None

    def after(self, update: Update) -> "Head":
        return Head(
            update.serial,
            update.rules or self.rules,
            update.activation or self.activation,
            update.lockdown or self.lockdown,
        )


class _Line(Struct, frozen=True, array_like=True):
    holder: Holder | None  # None once erased, or where a denial came before the roster did
    denial: Denial


class Store:
    """Any thread may call it."""

    def __init__(self, path: Path, key: bytes, give_way: Callable[[], None] = lambda: None) -> None:
        """`give_way` is called between the rows of a large update."""
        self._path, self._key, self._give_way = path, key, give_way
        self._badge_key = hmac.digest(key, b"badge index", "sha256")
        self._writing, self._barring = threading.Lock(), threading.Lock()
        self._unsaved: dict[str, Denial] = {}  # in force already, though a full or busy disk has not taken them
        self._seen = 0  # the highest serial, which outlives damage to the file
        self.edition = object()  # replaced by every update and denial, before it is acknowledged

    def head(self) -> Head:
        with self._open() as db:
            row = db.execute("SELECT sealed FROM head").fetchone()
            head = self._unseal(row[0], Head, "head") if row else Head()
        self._seen = max(self._seen, head.serial)
        return head

    def standing(self, holder: str) -> Standing | None:
        with self._open() as db:
            return self._standing(db, holder)

    def badge_holder(self, serial: bytes) -> Standing | None:
        """A badge may pass from one visitor to the next. If two people hold it at once, neither does."""
        with self._open() as db:
            rows = db.execute("SELECT id FROM holders WHERE badge = ?", [self._badge(serial)]).fetchall()
            found = [s for (holder,) in rows if (s := self._standing(db, holder)) and s.holder.badge == serial]
        current = [standing for standing in found if not standing.revoked] or found[:1]
        return current[0] if len(current) == 1 else None

    def templates(self, holder: str) -> tuple[bytes, ...]:
        with self._open() as db:
            row = db.execute("SELECT templates FROM holders WHERE id = ?", [holder]).fetchone()
            return self._templates(holder, row and row[0])

    def searched(self, batch: int = 500) -> Iterator[tuple[str, tuple[bytes, ...]]]:
        """The templates of everyone who enters by fingers alone. No lock is held between batches."""
        query = "SELECT rowid, id, templates FROM holders WHERE rowid > ? AND searched ORDER BY rowid LIMIT ?"
        last = 0
        while True:
            with self._open() as db:
                rows = db.execute(query, [last, batch]).fetchall()
                people = [(holder, self._templates(holder, sealed)) for _, holder, sealed in rows]
            if not rows:
                return
            yield from people
            last = rows[-1][0]

    def searched_among(self, holders: Iterable[str]) -> Iterator[tuple[str, tuple[bytes, ...]]]:
        """As `searched`, for these holders only, and with no templates for any who are not searched."""
        with self._open() as db:
            for holder in holders:
                row = db.execute("SELECT templates FROM holders WHERE id = ? AND searched", [holder]).fetchone()
                yield holder, self._templates(holder, row and row[0])

    def count(self) -> int:
        with self._open() as db:
            query = "SELECT (SELECT count(*) FROM holders) - (SELECT count(*) FROM holders WHERE denied AND erased)"
            return int(db.execute(query).fetchone()[0])

    def denials(self) -> list[Denial]:
        with self._open() as db:
            holders = {holder for (holder,) in db.execute("SELECT id FROM holders WHERE denied")} | set(self._unsaved)
            denials = []
            for holder in sorted(holders):
                with suppress(FormatError):  # one damaged row must not cost the others
                    denials.append(self._line(db, holder).denial)
            return denials

    def model_file(self, name: str) -> bytes | None:
        with self._open() as db:
            row = db.execute("SELECT file FROM models WHERE fingerprint = ?", [name]).fetchone()
            if row and fingerprint(row[0]) != name:
                raise FormatError("a model file has changed")
        return bytes(row[0]) if row else None

    def check(self, update: Update) -> None:
        """Raise unless the update follows what the store holds. A whole roster also mends a damaged store."""
        try:
            serial = self.head().serial
        except StoreDamaged:
            if update.base:
                raise
            serial = 0
        if update.serial < self._seen or (update.base and update.serial == serial):
            raise UpdateRefused(f"the update is version {update.serial}, and this door already has {self._seen}")
        if update.base > serial:
            raise UpdateRefused(f"the update follows version {update.base}, and this door has only {serial}")

    def apply(self, update: Update) -> None:
        """Take an update whose signature has been checked: all of it, or none."""
        with self._writing:
            self.check(update)
            if update.base:
                head = self.head().after(update)
                with self._open() as db:
                    self._write(db, head, update, ())
            else:
                self._replace(update)
            self._seen, self.edition = update.serial, object()

    def bar(self, denials: Iterable[Denial]) -> None:
        """Put denials in force at once, whatever the state of the disk. `save_denials` makes them last."""
        with self._barring:
            unsaved = dict(self._unsaved)
            for denial in denials:
                unsaved[denial.holder] = denial.merged(unsaved.get(denial.holder, denial))
            self._unsaved, self.edition = unsaved, object()

    @property
    def has_unsaved_denials(self) -> bool:
        return bool(self._unsaved)

    def save_denials(self) -> list[str]:
        """Returns whose they were."""
        with self._writing:
            saving = self._unsaved
            if not self._path.exists():
                self._replace(Update(0))
            with self._open() as db:
                self._write_denials(db, saving.values())
            with self._barring:
                self._unsaved = {
                    holder: denial for holder, denial in self._unsaved.items() if saving.get(holder) != denial
                }
        return list(saving)

    def _replace(self, update: Update) -> None:
        """A whole roster is built in a new file, so entries never wait for it."""
        denials, models = list(self._unsaved.values()), []
        head = Head().after(update)
        with suppress(StoreDamaged):  # the update carries every denial that the site knows of
            denials = self.denials()
            names = [head.activation.active, *head.activation.kept]
            models = [file for name in names if (file := self.model_file(name))]
        with self._explained():
            for leftover in self._path.parent.glob(f".{self._path.name}.*"):
                leftover.unlink()
            with replacing(self._path) as draft:
                with closing(sqlite3.connect(draft)) as db, db:
                    db.executescript(f"PRAGMA journal_mode = OFF; PRAGMA secure_delete = ON; {SCHEMA}")
                    self._write(db, head, update, models)
                    self._write_denials(db, denials)
                Path(f"{self._path}-journal").unlink(missing_ok=True)  # it would be played into the new file

    def _write(self, db: sqlite3.Connection, head: Head, update: Update, models: Iterable[bytes]) -> None:
        db.execute("DELETE FROM head")
        db.execute("INSERT INTO head VALUES (?)", [self._seal(head, "head")])
        for number, enrolment in enumerate(update.enrolments, 1):
            if number % 32 == 0:
                self._give_way()
            holder = enrolment.holder.id
            self._put(db, enrolment, self._line(db, holder).denial if update.base else Denial(holder))
        self._write_denials(db, update.denials)
        files = {fingerprint(file): file for file in (*models, *update.models)}
        db.executemany("INSERT OR REPLACE INTO models VALUES (?, ?)", files.items())
        wanted = {head.activation.active, *head.activation.kept}
        retired = [row for row in db.execute("SELECT fingerprint FROM models").fetchall() if row[0] not in wanted]
        db.executemany("DELETE FROM models WHERE fingerprint = ?", retired)

    def _write_denials(self, db: sqlite3.Connection, denials: Iterable[Denial]) -> None:
        for denial in denials:
            line, enrolment = _Line(None, denial), None
            with suppress(FormatError):  # a damaged row admits nobody, and must not keep the others from being saved
                line = self._line(db, denial.holder)
                row = db.execute("SELECT templates FROM holders WHERE id = ?", [denial.holder]).fetchone()
                enrolment = Enrolment(line.holder, self._templates(denial.holder, row[0])) if line.holder else None
            self._put(db, enrolment, denial.merged(line.denial))

    def _put(self, db: sqlite3.Connection, enrolment: Enrolment | None, denial: Denial) -> None:
        name = denial.holder
        if enrolment is None or denial.erased:
            row = [name, None, False, True, True, self._seal(_Line(None, denial), f"line {name}"), None]
        else:
            holder, templates = enrolment.holder, enrolment.templates
            row = [
                name,
                self._badge(holder.badge) if holder.mode is Mode.BADGE and holder.badge else None,
                holder.mode is Mode.FINGERS and not Standing(holder, denial).revoked,
                denial != Denial(name),
                False,
                self._seal(_Line(holder, denial), f"line {name}"),
                self._seal(templates, f"templates {name}") if templates else None,
            ]
        db.execute("INSERT OR REPLACE INTO holders VALUES (?, ?, ?, ?, ?, ?, ?)", row)

    def _line(self, db: sqlite3.Connection, holder: str) -> _Line:
        unsaved = self._unsaved.get(holder)
        row = db.execute("SELECT line FROM holders WHERE id = ?", [holder]).fetchone()
        line = self._unseal(row[0], _Line, f"line {holder}") if row else _Line(None, Denial(holder))
        return _Line(line.holder, line.denial.merged(unsaved)) if unsaved else line

    def _standing(self, db: sqlite3.Connection, holder: str) -> Standing | None:
        line = self._line(db, holder)
        return Standing(line.holder, line.denial) if line.holder else None

    def _templates(self, holder: str, sealed: bytes | None) -> tuple[bytes, ...]:
        return self._unseal(sealed, tuple[bytes, ...], f"templates {holder}") if sealed else ()

    def _badge(self, serial: bytes) -> bytes:
        return hmac.digest(self._badge_key, serial, "sha256")[:16]

    def _seal(self, value: object, place: str) -> bytes:
        return encrypt(self._key, pack(value), place.encode())

    def _unseal(self, sealed: object, kind: type[T], place: str) -> T:
        if not isinstance(sealed, bytes):
            raise FormatError("a row is not what was written")
        return unpack(decrypt(self._key, sealed, place.encode(), "a row"), kind, "a row")

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        """One transaction. A door that has had no update yet reads as empty."""
        with self._explained():
            new = not self._path.exists()
            with closing(sqlite3.connect(":memory:" if new else self._path, timeout=5)) as db, db:
                if new:
                    db.executescript(SCHEMA)
                db.executescript("PRAGMA secure_delete = ON; PRAGMA synchronous = EXTRA; PRAGMA cache_spill = OFF")
                version = db.execute("PRAGMA user_version").fetchone()[0]
                if version > FORMAT:
                    raise StoreError(f"the store {self._path} is from a newer digitgate: upgrade this door")
                yield db

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError, FormatError, UnicodeDecodeError) as error:
            if is_damage(error):
                advice = "push the whole roster to this door to mend it"
                raise StoreDamaged(f"the store {self._path} is damaged ({error}): {advice}") from error
            raise StoreError(f"cannot use the store {self._path}: {error}") from error


def is_damage(error: Exception) -> bool:
    """Whether a database's content is at fault, rather than the disk under it."""
    if isinstance(error, sqlite3.Error):
        code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF
        return code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)
    return not isinstance(error, OSError)
