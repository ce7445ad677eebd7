"""Takes updates and denials into the store, and keeps the running door in step with what the store holds."""

import asyncio
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from digitgate.access.events import Event, LockdownOrdered, RulesChanged
from digitgate.access.reports import Outcome, Report
from digitgate.access.roster import Denial, Mode
from digitgate.access.state import NO_RULES
from digitgate.errors import DigitgateError
from digitgate.runtime.door import Door
from digitgate.runtime.recogniser import Recogniser
from digitgate.runtime.workers import Workers
from digitgate.store import Head, Store, StoreDamaged, StoreError
from digitgate.update import Update, fingerprint, open_update
from digitgate.vault import DoorKeys

CHECK = 3.0  # seconds between looks at the store's file
DENIALS_LOGGED = 20  # one by one; more in a single request are logged as a count


class Roster:
    def __init__(self, door: Door, keys: DoorKeys, path: Path, workers: Workers) -> None:
        self.keys = keys
        self.store = Store(path, keys.store, workers.right_of_way.give)
        self.recogniser = Recogniser()
        self.head = Head()
        self.holders = 0
        self._door, self._path, self._workers = door, path, workers
        self._changing = asyncio.Lock()
        self._loaded: object = None  # the file's identity when it was last read without trouble
        self._damaged: object = None  # and when it was found damaged
        self._is_read = False  # until then it is tried again: a passing read error looks like damage
        self.ready = asyncio.Event()

    @property
    def serial(self) -> int:
        """0 asks the site for the whole roster, which also mends a damaged store."""
        return 0 if self._damaged else self.head.serial

    async def run(self) -> None:
        while True:
            await self.refresh()
            with suppress(StoreError):
                await self._save_denials()
            await asyncio.sleep(CHECK)

    async def refresh(self, again: bool = False) -> None:
        async with self._changing:
            if again or not self._is_read or self._identity() not in (self._loaded, self._damaged):
                await self._load(None)

    def trouble(self, error: StoreError) -> None:
        """An entry could not read the store. Damage counts as a fault until the file changes."""
        self._loaded = None
        self._damaged = self._identity() if isinstance(error, StoreDamaged) else None
        self._door.set_fault("store", error)

    async def apply(self, sealed: bytes, user: str) -> None:
        async with self._changing:
            in_step = self._identity() == self._loaded
            update = await self._workers.roster.run(self._apply, sealed)
            changed = [e.holder.id for e in update.enrolments] + [denial.holder for denial in update.denials]
            await self._load(changed if update.base and in_step else None)
        kind = f"{len(changed)} changes" if update.base else f"all {self.holders} holders"
        self._door.report(Report(Outcome.CHANGED, "roster", user=user, detail=f"version {update.serial}: {kind}"))

    async def deny(self, denials: tuple[Denial, ...], user: str) -> None:
        self.store.bar(denials)
        if len(denials) > DENIALS_LOGGED:
            self._door.report(Report(Outcome.CHANGED, "denials", user=user, detail=f"{len(denials)} holders"))
        else:
            for denial in denials:
                self._door.report(Report(Outcome.CHANGED, "denials", denial.holder, user, _in_words(denial)))
        try:
            await self._save_denials()
        except StoreError as error:
            raise StoreError(f"in force until the door restarts, but not yet saved: {error}") from error

    async def denials(self) -> list[Denial]:
        return await self._workers.roster.run(self.store.denials)

    async def active_model(self) -> bytes:
        model = self.recogniser.models.get(self.head.activation.active)
        if model is None:
            raise DigitgateError("the door has no model loaded: see its faults")
        return await self._workers.roster.run(model.to_bytes)

    async def _save_denials(self) -> None:
        async with self._changing:
            in_step = self._identity() == self._loaded
            if self.store.has_unsaved_denials:
                try:
                    saved = await self._workers.roster.run(self.store.save_denials)
                except StoreError as error:
                    self._door.set_warning("denials", f"denials are in force, but a restart would lose them: {error}")
                    raise
                await self._load(saved if in_step else None)
            self._door.set_warning("denials", None)

    def _apply(self, sealed: bytes) -> Update:
        update = open_update(sealed, self.keys, self._workers.right_of_way.give)
        try:
            self.store.check(update)
            if update.activation:
                files = {fingerprint(file): file for file in update.models}
                self.recogniser.prepare(update.activation, lambda name: files.get(name) or self.store.model_file(name))
            self.store.apply(update)
        except StoreDamaged:
            self._damaged = self._identity()
            raise
        return update

    async def _load(self, changed: list[str] | None) -> None:
        """`changed` names the only holders whose templates may differ; None is anyone."""
        identity, run, self._is_read = self._identity(), self._workers.roster.run, False
        try:
            self._follow(await run(self.store.head))
        except StoreError as error:
            self._door.handle(RulesChanged(NO_RULES))
            self.trouble(error)
            self.ready.set()
            return
        try:
            everyone = await run(self._activate) or changed is None
            self.ready.set()
            self.holders = await run(self.store.count)
            await run(self._enlist, None if everyone else changed)
        except StoreError as error:
            self.trouble(error)
        except DigitgateError as error:
            self._damaged = identity
            self._door.set_fault("store", f"a model does not load: {error}")
        else:
            self._loaded, self._damaged, self._is_read = identity, None, True
            self._door.set_fault("store", None if self.head.serial else "no roster yet: push one from the site")
        self.ready.set()

    def _follow(self, head: Head) -> None:
        self.head = head
        news: list[Event] = [RulesChanged(head.rules)]
        if order := head.lockdown:  # never a moment with unlocked hours that the lockdown should have overruled
            news.insert(0 if order.on else 1, LockdownOrdered(order.on, "the site", order.serial))
        for event in news:
            self._door.handle(event)

    def _activate(self) -> bool:
        return self.recogniser.activate(self.recogniser.prepare(self.head.activation, self.store.model_file))

    def _enlist(self, changed: list[str] | None) -> None:
        if Mode.FINGERS not in self._door.state.settings.modes:
            self.recogniser.enlist_only(())
        elif changed is None:
            self.recogniser.enlist_only(self._politely(self.store.searched()))
        else:
            for holder, templates in self._politely(self.store.searched_among(changed)):
                self.recogniser.enlist(holder, templates)

    def _politely(self, people: Iterable[tuple[str, tuple[bytes, ...]]]) -> Iterator[tuple[str, tuple[bytes, ...]]]:
        for person in people:
            self._workers.right_of_way.give()
            yield person

    def _identity(self) -> object:
        try:
            status = self._path.stat()
        except OSError as error:
            return error.errno
        return status.st_ino, status.st_size, status.st_ctime_ns


def _in_words(denial: Denial) -> str:
    parts = [denial.issue and f"revoked up to issue {denial.issue}", denial.term and f"suspended in term {denial.term}"]
    return "erased" if denial.erased else ", ".join(part for part in parts if part)
