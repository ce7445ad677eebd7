"""The site's model files, and which of them doors run."""

from typing import TYPE_CHECKING

from digitgate.errors import DigitgateError
from digitgate.update import Activation, fingerprint
from digitgate_admin.site.database import Database

if TYPE_CHECKING:
    from digitgate.biometrics.model import Model


class Models:
    def __init__(self, db: Database) -> None:
        self._db = db

    @property
    def activation(self) -> Activation:
        return self._db.get("activation", Activation, Activation())

    def activate(self, activation: Activation) -> None:
        with self._db.transaction():
            before, serial = running(self.activation), self._db.stamp()
            for name in set(running(activation)).difference(before):
                self._db.rows("UPDATE models SET serial = ? WHERE fingerprint = ?", serial, name)
            self._db.put("activation", activation, serial)

    def add(self, file: bytes) -> str:
        """Keep a model file, and return its fingerprint. Doors get it once an activation names it."""
        name = fingerprint(file)
        self._db.rows("INSERT OR IGNORE INTO models VALUES (?, 0, ?)", name, file)
        return name

    def remove(self, name: str) -> None:
        self._db.rows("DELETE FROM models WHERE fingerprint = ?", name)

    def fingerprints(self) -> list[str]:
        return [name for (name,) in self._db.rows("SELECT fingerprint FROM models ORDER BY rowid")]

    def file(self, name: str) -> bytes | None:
        found: bytes | None = self._db.one("SELECT file FROM models WHERE fingerprint = ?", name)
        return found

    def load(self, name: str | None = None) -> "Model":
        """The model that an activation names so; by default, the active one."""
        from digitgate.biometrics.method import BUILT_IN
        from digitgate.biometrics.model import Model

        name = name or self.activation.active
        file = self.file(name)
        if name in BUILT_IN:
            return Model.load(name)
        if file is None or fingerprint(file) != name:
            raise DigitgateError(f"the site's copy of the model {name[:12]} is missing or altered: install it again")
        return Model.from_bytes(file, f"the site's model {name[:12]}")

    def files_named_after(self, serial: int) -> tuple[bytes, ...]:
        query = "SELECT file FROM models WHERE fingerprint = ? AND serial > ?"
        return tuple(file for name in sorted(running(self.activation)) if (file := self._db.one(query, name, serial)))


def running(activation: Activation) -> tuple[str, ...]:
    """In the order in which a door looks for the model of a template."""
    return activation.active, *activation.kept
