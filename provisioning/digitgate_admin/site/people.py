"""The site's people, their stored templates, and what has been denied them."""

from collections.abc import Iterable, Iterator, Sequence

from msgspec.structs import replace

from digitgate.access.roster import Denial
from digitgate.audit import printable
from digitgate.errors import DigitgateError
from digitgate.formats import pack, unpack
from digitgate.sealing import decrypt, encrypt
from digitgate.update import Enrolment
from digitgate.vault import SiteKeys
from digitgate_admin.site.database import Database
from digitgate_admin.site.person import Person, folded

_SHOWN = 10


class People:
    def __init__(self, db: Database) -> None:
        self._db = db

    def __len__(self) -> int:
        return int(self._db.one("SELECT count(*) FROM people"))

    def all(self) -> list[Person]:
        return self._select("1")

    def get(self, holder: str) -> Person | None:
        return next(iter(self._select("id = ?", holder)), None)

    def again(self, person: Person) -> Person:
        """As the person is now. Read them so inside a change, since another technician may have been quicker."""
        if found := self.get(person.id):
            return found
        raise DigitgateError(f"{person.label} was erased meanwhile")

    def search(self, text: str) -> list[Person]:
        text = _storable(text)
        return self._select("instr(folded, ?) OR ? IN (id, staff_id)", folded(text), text)

    def named(self, name: str) -> list[Person]:
        return self._select("folded = ?", folded(name))

    def find(self, who: str) -> Person:
        """By id, staff id or whole name. Part of a name is never enough: it could be someone else's."""
        who = _storable(who)
        found = self._select(
            "id = ? OR staff_id IN (?, ?) OR folded = ?", who.lower(), who, who.lstrip("0"), folded(who)
        )
        if len(found) == 1:
            return found[0]
        if found:
            raise DigitgateError(f"'{printable(who)}' is {len(found)} people; give the id of one: {labels(found)}")
        if self._db.one("SELECT erased FROM denials WHERE id = ?", who.lower()):
            raise DigitgateError(f"{who} was erased; 'digitgate site push' tells any door that does not know yet")
        close = self.search(who) if who else []
        hint = f"did you mean {labels(close)}?" if close else "see 'digitgate people list', or 'people add'"
        raise DigitgateError(f"nobody has the name or id '{printable(who)}': {hint}")

    def sharing(self, person: Person) -> list[Person]:
        """Others with this person's staff id, badge or panel number."""
        keys = person.staff_id or None, person.holder.badge or None, person.holder.number
        return self._select("id != ? AND (staff_id = ? OR badge = ? OR number = ?)", person.id, *keys)

    def names(self, holders: Iterable[str]) -> dict[str, str]:
        """Printable names by id. Whoever was erased is left out."""
        with self._db.transaction(write=False):
            return {person.id: printable(person.name) for holder in set(holders) if (person := self.get(holder))}

    def put(self, *people: Person, for_doors: bool = True) -> None:
        def row(person: Person) -> tuple[object, ...]:
            holder = person.holder
            serial = self._db.stamp() if for_doors and person.enrolled else 0
            ends = holder.valid_until and holder.valid_until.isoformat()
            keys = folded(person.name), person.staff_id or None, holder.badge or None, holder.number
            return holder.id, serial, *keys, ends, holder.issue, pack(replace(person, denial=None))

        with self._db.transaction():
            self._db.many(
                "INSERT OR REPLACE INTO people VALUES (?1, max(?2, coalesce((SELECT serial FROM people WHERE id = ?1),"
                " 0)), ?3, ?4, ?5, ?6, ?7, ?8, NULL, ?9)",
                [row(person) for person in people],
            )

    def templates(self, holder: str, keys: SiteKeys) -> tuple[bytes, ...]:
        return _unseal(self._db.one("SELECT sealed FROM templates WHERE id = ?", holder), holder, _key(keys))

    def stored(self, keys: SiteKeys) -> Iterator[tuple[str, tuple[bytes, ...]]]:
        key = _key(keys)
        for holder, sealed in self._db.rows("SELECT id, sealed FROM templates"):
            yield holder, _unseal(sealed, holder, key)

    def store_templates(self, holder: str, templates: Sequence[bytes], keys: SiteKeys) -> None:
        """Replace what the store has for the holder. `put` the person in the same change."""
        if self._db.rows("DELETE FROM templates WHERE id = ? RETURNING 1", holder):
            self._db.put("remnants", True, self._db.stamp())
        if templates:
            sealed = encrypt(_key(keys), pack(templates), holder.encode())
            self._db.rows("INSERT INTO templates VALUES (?, ?)", holder, sealed)

    def enrolments(self, after: int, keys: SiteKeys) -> tuple[Enrolment, ...]:
        key = _key(keys)
        query = "SELECT id, person, sealed FROM people LEFT JOIN templates USING (id) WHERE serial > 0 AND serial > ?"
        return tuple(
            Enrolment(_person(person).holder, _unseal(sealed, holder, key))
            for holder, person, sealed in self._db.rows(query, after)
        )

    def denials(self, after: int = 0) -> tuple[Denial, ...]:
        rows = self._db.rows("SELECT id, issue, term, erased FROM denials WHERE serial > ?", after)
        return tuple(Denial(holder, issue, term, bool(erased)) for holder, issue, term, erased in rows)

    def deny(self, denials: Iterable[Denial]) -> list[Denial]:
        """Merge them in, and forget whoever is erased. Returns those that said something new."""
        news = []
        with self._db.transaction():
            for given in denials:
                holder = given.holder
                rows = self._db.rows("SELECT issue, term, erased FROM denials WHERE id = ?", holder)
                known = Denial(holder, rows[0][0], rows[0][1], bool(rows[0][2])) if rows else Denial(holder)
                if (denial := known.merged(given)) == known:
                    continue
                news.append(denial)
                row = holder, self._db.stamp(), denial.issue, denial.term, denial.erased
                self._db.rows("INSERT OR REPLACE INTO denials VALUES (?, ?, ?, ?, ?)", *row)
                if denial.erased:
                    self._db.rows("DELETE FROM people WHERE id = ?", holder)
                    self._db.rows("DELETE FROM templates WHERE id = ?", holder)
                    self._db.put("remnants", True, self._db.stamp())
        return news

    def _select(self, where: str, *values: object) -> list[Person]:
        query = "SELECT person, id, denials.issue, term FROM people LEFT JOIN denials USING (id)"
        return [
            _person(packed) if issue is None else replace(_person(packed), denial=Denial(holder, issue, term))
            for packed, holder, issue, term in self._db.rows(f"{query} WHERE {where} ORDER BY folded, id", *values)
        ]


def labels(people: Sequence[Person]) -> str:
    more = f" and {len(people) - _SHOWN:,} more" if len(people) > _SHOWN else ""
    return ", ".join(person.label for person in people[:_SHOWN]) + more


def _storable(typed: str) -> str:
    return typed.strip().encode(errors="backslashreplace").decode()


def _person(packed: bytes) -> Person:
    return unpack(packed, Person, "a person's row")


def _key(keys: SiteKeys) -> bytes:
    return keys.derive("site templates")


def _unseal(sealed: bytes | None, holder: str, key: bytes) -> tuple[bytes, ...]:
    what = f"the stored template of {holder}"
    return unpack(decrypt(key, sealed, holder.encode(), what), tuple[bytes, ...], what) if sealed else ()
