"""One open site."""

import os
import pwd
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, date, datetime
from functools import cached_property
from pathlib import Path
from typing import Self

from msgspec.structs import replace

from digitgate.access.reports import Outcome, Report
from digitgate.access.schedule import Rules
from digitgate.audit import LoggedEvent
from digitgate.errors import DigitgateError
from digitgate.eventlog import EventLog
from digitgate.files import replacing
from digitgate.formats import pack, unpack
from digitgate.runtime.clock import Clock
from digitgate.update import Lockdown, Update
from digitgate.vault import SiteKeys
from digitgate_admin.site.database import Database, SiteDamaged, SiteError
from digitgate_admin.site.doors import Doors
from digitgate_admin.site.folder import (
    DATABASE,
    EVENTS,
    NoSite,
    create_file,
    file_mode,
    has_site,
    prepare_folder,
    sole_use,
)
from digitgate_admin.site.keys import COST, Keyring, Passphrase, no_passphrase
from digitgate_admin.site.models import Models
from digitgate_admin.site.people import People


class Site:
    """Any thread may call it. `passphrase` is called at most once, when the keys are first needed."""

    def __init__(self, folder: Path, passphrase: Passphrase = no_passphrase) -> None:
        if not has_site(folder):
            raise NoSite(f"there is no site in {folder}: run 'digitgate site init', or name its folder with --site")
        self.folder, self.user, self.clock = folder, acting_user(), Clock()
        self.db = Database(folder / DATABASE)
        self.people, self.doors, self.models = People(self.db), Doors(self.db), Models(self.db)
        self.unsettled: list[str] = []
        self._passphrase = passphrase
        self._unlocked: SiteKeys | None = None

    @classmethod
    def create(
        cls, folder: Path, passphrase: str, time_zone: str = "UTC", keys: SiteKeys | None = None, cost: int = COST
    ) -> Self:
        keys = keys or SiteKeys.create()
        prepare_folder(folder)
        with sole_use(folder):
            refuse_second_site(folder)
            with replacing(folder / DATABASE, file_mode(folder)) as draft, closing(Database(draft)) as db:
                db.create_tables()
                db.put("keyring", Keyring.of(keys, passphrase, cost))
                db.put("rules", Rules(time_zone))
        site = cls(folder)
        site.use_keys(keys)
        with site.change():
            site.audit("site-created")
        return site

    @property
    def keyring(self) -> Keyring:
        if keyring := self.db.get("keyring", Keyring, None):
            return keyring
        raise SiteDamaged(self.db.path, "it has no keys")

    def unlock(self) -> SiteKeys:
        """Call it before `change`, so that no prompt holds up another technician or leaves half a change."""
        keyring = self.keyring
        self._unlocked = self._unlocked or SiteKeys.unlock(keyring.locked, self._passphrase())
        return replace(self._unlocked, newest=keyring.newest, oldest=keyring.oldest)

    def use_keys(self, keys: SiteKeys) -> None:
        self._unlocked = keys

    @property
    def is_unlocked(self) -> bool:
        return self._unlocked is not None

    @contextmanager
    def change(self) -> Iterator[None]:
        """One transaction, with whatever is audited inside it. Other technicians wait, so never prompt here."""
        with self.db.transaction():
            yield
        if not self.db.in_transaction:
            self.settle()

    def audit(self, reason: str, holder: str = "", detail: str = "") -> None:
        """The log cannot forget, so `detail` never holds a name."""
        report = Report(Outcome.CHANGED, reason, holder, self.user, detail)
        self.db.rows("INSERT INTO unlogged VALUES (?)", pack(LoggedEvent.stamp(report, "", self.clock.trusted)))

    def settle(self) -> None:
        """Finish what follows a change. Nothing here may stop a revocation: what fails, the next command does."""
        self.unsettled = []
        for step, outcome in ((self._scrub, "erased data may remain"), (self._flush, "the audit trail is behind")):
            try:
                step()
            except DigitgateError as error:
                self.unsettled.append(f"{outcome} until this is mended: {error}")

    def _scrub(self) -> None:
        if erasure := self.db.changed_at("remnants"):
            # secure_delete misses the copies of a row that page splits left behind.
            self.db.rows("VACUUM")
            self.db.rows("DELETE FROM settings WHERE name = 'remnants' AND serial = ?", erasure)

    def _flush(self) -> None:
        if self.db.one("SELECT 1 FROM unlogged"):
            with self.db.transaction():
                rows = self.db.rows("SELECT event FROM unlogged ORDER BY rowid")
                self.log.add([unpack(row, LoggedEvent, "an audit entry") for (row,) in rows])
                self.db.rows("DELETE FROM unlogged")

    @cached_property
    def log(self) -> EventLog:
        """The desk's audit trail, and the events collected from doors."""
        try:
            create_file(self.folder / EVENTS)
        except OSError as error:
            raise SiteError(f"cannot create {self.folder / EVENTS}: {error.strerror}") from error
        return EventLog(self.folder / EVENTS)

    @property
    def serial(self) -> int:
        return self.db.serial

    @property
    def floor(self) -> int:
        """The serial of the last restore. A door that is before it may have had changes that the site has lost."""
        return self.db.get("floor", int, 0)

    @property
    def number_floor(self) -> int:
        """Issue and term numbers up to this may have been given out in a history that a restore lost."""
        return self.db.get("number floor", int, 0)

    @property
    def rules(self) -> Rules:
        return self.db.get("rules", Rules, Rules())

    def set_rules(self, rules: Rules) -> None:
        self.db.put("rules", rules, self.db.stamp())

    @property
    def lockdown(self) -> Lockdown | None:
        return self.db.get("lockdown", Lockdown, None)

    def set_lockdown(self, on: bool) -> None:
        serial = self.db.stamp()
        self.db.put("lockdown", Lockdown(serial, on), serial)

    def today(self) -> date:
        return self.rules.local(datetime.now(UTC)).date()

    def update_since(self, base: int) -> Update:
        """What a door at `base` lacks: a delta where one will do, else the whole roster."""
        keys = self.unlock()
        with self.db.transaction(write=False):
            base = base if self.floor <= base <= self.serial else 0

            def news(setting: str) -> bool:
                return not base or self.db.changed_at(setting) > base

            return Update(
                self.serial,
                base,
                self.people.enrolments(base, keys),
                self.people.denials(base),
                self.rules if news("rules") else None,
                self.models.activation if news("activation") else None,
                self.models.files_named_after(base),
                self.lockdown if news("lockdown") else None,
            )

    def close(self) -> None:
        if "log" in vars(self):
            self.log.close()
        self.db.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def refuse_second_site(folder: Path) -> None:
    if has_site(folder):
        raise DigitgateError(f"{folder} holds a site already, and new keys would lock out all of its cards")


def acting_user() -> str:
    """Whom the kernel names; only root's word is taken for who ran sudo."""
    try:
        name = pwd.getpwuid(os.getuid()).pw_name
    except KeyError:
        name = f"uid {os.getuid()}"
    return os.environ.get("SUDO_USER", name) if os.getuid() == 0 else name
