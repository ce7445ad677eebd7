"""Writes each event to the journal at once, and to the event log as soon as the disk takes it."""

import asyncio
from collections import deque
from collections.abc import Callable
from contextlib import suppress

from digitgate.access.reports import Outcome, Report
from digitgate.audit import LoggedEvent, Query
from digitgate.config import LogSettings
from digitgate.eventlog import EventLog
from digitgate.runtime.clock import Clock
from digitgate.runtime.journal import Journal
from digitgate.runtime.workers import Worker
from digitgate.store import StoreDamaged, StoreError

BACKLOG = 10_000  # events held in memory while the disk refuses them
RETRY = 2.0  # seconds
PRUNE = 3600.0
PART = "event-log"


class Recorder:
    def __init__(
        self, door: str, settings: LogSettings, log: EventLog, journal: Journal, clock: Clock, worker: Worker
    ) -> None:
        self.settings = settings
        self.watchers: set[Callable[[LoggedEvent], None]] = set()
        self.on_stored: Callable[[], None] = lambda: None
        self.trouble: str | None = None
        self._door, self._log, self._journal, self._clock, self._worker = door, log, journal, clock, worker
        self._waiting: deque[LoggedEvent] = deque()
        self._lost = 0
        self._wake = asyncio.Event()
        self._flushing = asyncio.Lock()

    def record(self, report: Report) -> None:
        event = LoggedEvent.stamp(report, self._door, self._clock.trusted, self._clock.wall())
        self._journal(event)
        for watcher in list(self.watchers):
            watcher(event)
        if len(self._waiting) < BACKLOG:
            self._waiting.append(event)
        else:
            self._lost += 1
        self._wake.set()

    async def run(self) -> None:
        while True:
            await self.flush()
            if self.trouble:
                await asyncio.sleep(RETRY)
                continue
            with suppress(TimeoutError):
                async with asyncio.timeout(PRUNE):
                    await self._wake.wait()

    async def find(self, query: Query) -> list[LoggedEvent]:
        await self.flush()
        return await self._worker.run(self._log.find, query)

    async def after(self, last: str | None, limit: int) -> list[LoggedEvent]:
        await self.flush()
        return await self._worker.run(self._log.after, last, limit)

    async def flush(self) -> None:
        async with self._flushing:
            self._wake.clear()
            batch, wall = list(self._waiting), self._clock.now().wall
            before = wall.timestamp() - self.settings.days * 86400 if wall else None
            try:
                damage = await self._worker.run(self._store, batch, before)
            except StoreError as error:
                known, self.trouble = self.trouble, str(error)
                if not known:
                    self.record(Report(Outcome.WARNING, PART, detail=f"{error}; events go to the journal only"))
                return
            for _ in batch:
                self._waiting.popleft()
            if damage:
                self.record(Report(Outcome.WARNING, PART, detail=damage))
            if self.trouble:
                gap = f"{len(batch)} events were stored late, and {self._lost} are only in the journal"
                self.trouble, self._lost = None, 0
                self.record(Report(Outcome.RECOVERED, PART, detail=gap))
            if batch:
                self.on_stored()

    async def close(self) -> None:
        await self.flush()
        if self.trouble:
            gap = f"{len(self._waiting) + self._lost} events are only in the journal"
            self.record(Report(Outcome.WARNING, PART, detail=gap))
        await self._worker.run(self._log.close)

    def _store(self, batch: list[LoggedEvent], before: float | None) -> str | None:
        try:
            self._log.add(batch)
            self._log.prune(self.settings.events, before)
        except StoreDamaged as error:
            aside = self._log.set_aside()
            self._log.add(batch)
            return f"{error}; it was moved to {aside}, and a new log begins here"
        return None
