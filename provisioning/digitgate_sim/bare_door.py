"""A door with the real fleet link, store and event log, and nothing else: no scanner, no reader, no pins."""

from collections.abc import Sequence
from pathlib import Path
from typing import Self

from digitgate.access.reports import Alarm, Outcome, Report
from digitgate.access.roster import Denial
from digitgate.access.signals import Signal
from digitgate.audit import LoggedEvent
from digitgate.eventlog import EventLog
from digitgate.runtime.fleet.link import FleetLink
from digitgate.runtime.fleet.settings import FleetSettings
from digitgate.runtime.protocol import DoorStatus
from digitgate.store import Head, Store
from digitgate.update import open_update
from digitgate.vault import DoorKeys


class BareDoor:
    """`folder` holds its fleet.pem."""

    def __init__(self, folder: Path, name: str, keys: DoorKeys, settings: FleetSettings) -> None:
        self.folder, self.name, self.keys, self.settings = folder, name, keys, settings
        self.store, self.log = Store(folder / "store.db", keys.store), EventLog(folder / "events.db")
        self.lockdown = self.out_of_contact = False
        self._head, self._last_order = self.store.head(), 0
        self.update_sizes: list[int] = []
        self.link: FleetLink | None = None

    def start(self) -> None:
        self.link = FleetLink(self.settings, self.name, self.keys, self.folder / "fleet.pem", self)
        self.link.start()

    def stop(self) -> None:
        link, self.link = self.link, None
        if link:
            link.close()

    def apply(self, sealed: bytes) -> None:
        update = open_update(sealed, self.keys)
        self.store.apply(update)
        self._head = self.store.head()
        if update.lockdown:
            self.lock_down(update.lockdown.serial, update.lockdown.on)
        self.update_sizes.append(len(sealed))
        self.report(Report(Outcome.CHANGED, "roster"))

    def deny(self, denials: Sequence[Denial]) -> None:
        self.store.bar(denials)
        self.store.save_denials()
        self.report(Report(Outcome.CHANGED, "denials"))

    def lock_down(self, order: int, on: bool = True) -> None:
        if order > self._last_order:
            self._last_order, self.lockdown = order, on

    def status(self) -> DoorStatus:
        head = self._head if (self.folder / "store.db").exists() else Head()
        return DoorStatus(
            name=self.name,
            version="bare",
            ready=True,
            site=self.keys.site.hex(),
            key_versions=tuple(generation.version for generation in self.keys.generations),
            serial=head.serial,
            holders=0,
            model=head.activation.active,
            locked=True,
            signal=Signal.READY,
            lockdown=self.lockdown,
            lent=False,
            inputs=(),
            alarms=(Alarm.OUT_OF_CONTACT,) * self.out_of_contact,
            faults={},
            warnings={},
            locked_out={},
            clock_trusted=True,
        )

    def denials(self) -> list[Denial]:
        return self.store.denials()

    def events_after(self, last: str | None, limit: int) -> list[LoggedEvent]:
        return self.log.after(last, limit)

    def report(self, *reports: Report) -> None:
        self.log.add(LoggedEvent.stamp(report, self.name, trusted=True) for report in reports)
        if link := self.link:
            link.wake()

    def set_out_of_contact(self, on: bool) -> None:
        self.out_of_contact = on

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        self.log.close()
