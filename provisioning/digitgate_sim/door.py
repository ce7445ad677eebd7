"""A whole door to try things on: a daemon in a process of its own, with virtual devices around it."""

import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from datetime import datetime
from pathlib import Path
from typing import Any, Self, TypeVar

import msgspec

from digitgate.access.reports import Outcome
from digitgate.access.signals import Input
from digitgate.audit import LoggedEvent
from digitgate.biometrics.arrays import Grey
from digitgate.card.link import Link
from digitgate.errors import DigitgateError
from digitgate.files import write_whole
from digitgate.runtime.protocol import DoorStatus, EventsAfter, Request, Status, Watch
from digitgate.vault import SiteKeys
from digitgate_admin.control import DoorConnection, DoorUnreachable
from digitgate_sim.reader import VirtualReader
from digitgate_sim.scanner import VirtualScanner
from digitgate_sim.workbench import ClockSetting, Workbench

T = TypeVar("T")
Table = Mapping[str, Any]
PATIENCE = 60.0  # seconds
STRIKE = 17
DECISIONS = (Outcome.GRANTED, Outcome.DENIED, Outcome.RETRY, Outcome.FORWARDED)
SETTINGS: Table = {
    "modes": ["card", "card-only", "badge"],
    "pins": {"strike": {"pin": STRIKE, "unlocks_when": "high"}, "green": 22, "amber": 23, "red": 24, "buzzer": 25},
    "timing": {"settle": 0, "scans_per_touch": 1, "unlock": 0.2},
}


class VirtualDoor:
    """`config` is merged over `SETTINGS`, and a None in it takes a setting out."""

    def __init__(
        self, folder: Path, name: str = "front", keys: SiteKeys | None = None, config: Table | None = None
    ) -> None:
        self.name, self.folder = name, folder
        self.config_path, self.state, self.credentials = folder / "door.toml", folder / "state", folder / "credentials"
        self.output = folder / "output.txt"
        self._open = ExitStack()
        self._short = Path(self._open.enter_context(tempfile.TemporaryDirectory()))  # a socket's path must be
        self.socket = self._short / "control"
        self.env = {
            **os.environ,
            "DIGITGATE_SOCKET": str(self.socket),
            "OPENBLAS_NUM_THREADS": "1",
            "OPENCV_FOR_THREADS_NUM": "1",
        }
        for outer in ("JOURNAL_STREAM", "NOTIFY_SOCKET"):
            self.env.pop(outer, None)
        self.credentials.mkdir(parents=True, exist_ok=True)
        if keys:
            write_whole(self.credentials / "door.keys", keys.for_door(name).to_bytes())
        paths = {"state": str(self.state), "socket": str(self.socket), "credentials": str(self.credentials)}
        self.settings: Table = {"name": name, "paths": paths, **SETTINGS}
        self._events: list[LoggedEvent] = []
        self._known: set[str] = set()  # their ids
        self._arrived = threading.Condition()
        self._passed = 0  # events that `wait_for` has been through
        self.set_clock(None)
        self._attach()
        self.configure(config or {})

    def configure(self, changes: Table) -> None:
        """Rewrite the config file. The daemon reads it at a reload or a start."""
        self.settings = _merged(self.settings, changes)
        self.config_path.write_text("".join(f"{key} = {_toml(value)}\n" for key, value in self.settings.items()))

    def set_clock(self, moment: datetime | None, vouched_for: bool = True) -> None:
        setting = ClockSetting(moment.timestamp() - time.time() if moment else 0, vouched_for)
        write_whole(self._short / "clock", msgspec.json.encode(setting))

    def start(self) -> None:
        scans = self.glass.scans
        with self.output.open("ab") as output:
            command = [*self._command(), "--config", str(self.config_path)]
            self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=output, stderr=output, env=self.env)
        watch = self.until(self._connect, "the control socket")
        watch.tell(Watch(), PATIENCE)
        self._passed = len(self._events)
        with suppress(DigitgateError):  # a door whose disk has failed keeps no log
            for event in self.ask(EventsAfter(self._events[-1].id if self._events else None), list[LoggedEvent]):
                self._note(event)
        threading.Thread(target=self._listen, args=[watch], daemon=True).start()
        self.until(lambda: self.status().ready, "the door to be ready")
        self._wait_for_glass_check(scans)

    def _wait_for_glass_check(self, scans: int) -> None:
        """Or it would use up a scan that was laid for a holder."""
        self.until(lambda: self.glass.scans > scans or "scanner" in self.status().faults, "its scan of the glass")

    def stop(self) -> int:
        self.process.terminate()
        try:
            self.process.wait(PATIENCE)
        finally:
            self.process.kill()
            if self.process.stdin:
                self.process.stdin.close()
        return self.process.returncode

    def restart(self) -> None:
        self.stop()
        self.start()

    def ask(self, request: Request, answer: type[T]) -> T:
        with DoorConnection.local(self.socket) as door:
            return door.ask(request, answer, PATIENCE)

    def tell(self, request: Request) -> None:
        self.ask(request, type(None))

    def status(self) -> DoorStatus:
        return self.ask(Status(), DoorStatus)

    def events(self) -> list[LoggedEvent]:
        with self._arrived:
            return list(self._events)

    def wait_for(self, outcome: Outcome | tuple[Outcome, ...], reason: str | None = None) -> LoggedEvent:
        """The first such event since the last one that was waited for."""
        outcomes = outcome if isinstance(outcome, tuple) else (outcome,)

        def found() -> LoggedEvent | None:
            with self._arrived:
                self._arrived.wait_for(lambda: len(self._events) > self._passed, 0.1)
                for event in self._events[self._passed :]:
                    self._passed += 1
                    if event.outcome in outcomes and reason in (None, event.reason):
                        return event
            return None

        return self.until(found, f"{' or '.join(outcomes)} {reason or ''}", pause=0)

    def enter(self, card: Link, *images: Grey) -> LoggedEvent:
        """Touch the card and lay a hand on the glass. Returns the first decision."""
        if images:
            self.glass.lay(*images)
        self._passed = len(self._events)
        self.pad.present(card)
        try:
            return self.wait_for(DECISIONS)
        finally:
            self.pad.remove()

    def set_input(self, pin: int, active: bool) -> None:
        """Work the contact on a pin, and wait for the door to notice."""
        pins = self.settings["pins"]
        source = next(source for source in Input if pins.get(source, {}).get("pin") == pin)
        self._set_contact(pin, closed=active == (pins[source]["active_when"] == "closed"))
        self.until(lambda: (source in self.status().inputs) == active, f"the door to notice its {source}")

    def history(self, pin: int) -> list[tuple[float, int]]:
        """Each change of a pin's level, with its time on the monotonic clock."""
        changes = self._short / f"GPIO{pin}"
        lines = changes.read_text().split("\n")[:-1] if changes.exists() else []
        return [(float(moment), int(level)) for moment, level in map(str.split, lines)]

    @property
    def releases(self) -> list[tuple[float, bool]]:
        """When the strike's pin was driven, and whether to the level that unlocks."""
        unlocks = int(self.settings["pins"]["strike"]["unlocks_when"] == "high")
        return [(moment, level == unlocks) for moment, level in self.history(STRIKE)]

    @property
    def pulses(self) -> int:
        return sum(released for _, released in self.releases)

    @property
    def is_locked(self) -> bool:
        return not any(released for _, released in self.releases[-1:])

    def until(self, condition: Callable[[], T | None], what: str = "the door", pause: float = 0.01) -> T:
        deadline = time.monotonic() + PATIENCE
        while not (value := condition()):
            if self.process.poll() is not None or time.monotonic() > deadline:
                raise DigitgateError(f"gave up waiting for {what}; the daemon said:\n{self.output.read_text()[-3000:]}")
            time.sleep(pause)
        return value

    def _set_contact(self, pin: int, closed: bool) -> None:
        assert self.process.stdin
        os.write(self.process.stdin.fileno(), f"{pin} {closed:d}\n".encode())

    def _attach(self) -> None:
        self.glass = self._open.enter_context(VirtualScanner())
        self.pad = self._open.enter_context(VirtualReader())

    def _workbench(self) -> Workbench:
        return Workbench(str(self._short / "clock"), str(self._short), self.glass.command, self.pad.command)

    def _command(self) -> list[str]:
        return [sys.executable, "-P", "-m", "digitgate_sim.daemon", msgspec.json.encode(self._workbench()).decode()]

    def _connect(self) -> DoorConnection | None:
        with suppress(DoorUnreachable):
            return DoorConnection.local(self.socket)
        return None

    def _listen(self, watch: DoorConnection) -> None:
        with watch, suppress(DigitgateError):
            while event := watch.receive(LoggedEvent, None):
                self._note(event)

    def _note(self, event: LoggedEvent) -> None:
        with self._arrived:
            if event.id not in self._known:
                self._known.add(event.id)
                self._events.append(event)
                self._arrived.notify_all()

    def __enter__(self) -> Self:
        self._open.callback(self.stop)
        try:
            self.start()
        except BaseException:
            self._open.close()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._open.close()


def _merged(table: Table, changes: Table) -> Table:
    merged = dict(table)
    for key, value in changes.items():
        merged[key] = _merged(table.get(key, {}), value) if isinstance(value, Mapping) else value
    return {key: value for key, value in merged.items() if value is not None}


def _toml(value: object) -> str:
    if isinstance(value, Mapping):
        return "{ " + ", ".join(f"{json.dumps(key)} = {_toml(item)}" for key, item in value.items()) + " }"
    return json.dumps(value, ensure_ascii=False)
