"""A running door: the machine joined to the services that carry out its actions."""

import asyncio
from collections.abc import Callable, Coroutine
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any, assert_never

from digitgate.access import events
from digitgate.access.reports import Outcome, Report
from digitgate.access.signals import Input, Signal
from digitgate.access.state import State
from digitgate.config import Config, ConfigError, load_config
from digitgate.errors import DigitgateError
from digitgate.hardware.pins import Pins
from digitgate.runtime.devices import Devices
from digitgate.runtime.door import Door
from digitgate.runtime.entrance import Entrance
from digitgate.runtime.journal import notify
from digitgate.runtime.loan import Loan
from digitgate.runtime.memory import MemoryFile
from digitgate.runtime.outputs import Outputs
from digitgate.runtime.protocol import DoorStatus
from digitgate.runtime.reader import ReaderService
from digitgate.runtime.recorder import Recorder
from digitgate.runtime.roster import Roster
from digitgate.runtime.scanner import ScannerService
from digitgate.runtime.workers import Workers
from digitgate.vault import DoorKeys

if TYPE_CHECKING:
    from digitgate.runtime.panel import PanelService

HEARTBEAT = 1.0  # seconds
NEED_A_RESTART = ("name", "pins", "paths", "fleet", "panel")
UNTRUSTED_CLOCK = "neither NTP nor a clock chip vouches for the time: access that depends on it is refused"


@dataclass
class Controller:
    config_path: Path
    config: Config
    devices: Devices
    pins: Pins
    workers: Workers
    recorder: Recorder
    memory: MemoryFile
    keys: DoorKeys | None
    first_state: State
    spawn: Callable[[Coroutine[Any, Any, object]], object]  # a task that fails stops the daemon

    def __post_init__(self) -> None:
        config, workers = self.config, self.workers
        self.door = Door(self.first_state, self.devices.clock, self.perform)
        self.outputs = Outputs(self.pins, config.pins)
        self.scanner = ScannerService(self.door, self.devices.scanner(config), workers.scanner)
        self.reader = ReaderService(self.door, self.devices.reader(config), workers.reader)
        self._roster = Roster(self.door, self.keys, config.paths.store, workers) if self.keys else None
        self._entrance = Entrance(self.door, self._roster, self.scanner, workers)
        self._loan: Loan | None = None
        self._ready = False
        self.panel: PanelService | None = None

    @property
    def roster(self) -> Roster:
        if self._roster is None:
            raise DigitgateError(f"this door has no keys: {self.door.state.faults.get('keys')}")
        return self._roster

    async def run(self) -> None:
        services = [self.scanner.run(), self.reader.run(self._entrance.read_card), self.recorder.run()]
        for service in (*services, self._heartbeat(), *([self._roster.run()] if self._roster else [])):
            self.spawn(service)
        for part in (self.scanner, self.reader, self._roster):
            if part:
                await part.ready.wait()
        self._ready = True
        self.door.report(Report(Outcome.STARTED, "ready", detail=f"digitgate {self._version}"))

    def perform(self, action: events.Action) -> None:
        match action:
            case events.UnlockFor(seconds):
                self.pins.strike.unlock_for(seconds)
            case events.Scan(touch):
                self.spawn(self._entrance.scan(touch))
            case events.Judge(touch, claim):
                self.spawn(self._entrance.judge(touch, claim))
            case events.TellPanel(number):
                if self.panel:
                    self.panel.send(number)
            case events.Show(signal):
                self.pins.indicator.show(signal)
                if self.panel:
                    self.panel.show()
            case events.Beep():
                self.pins.indicator.beep()
            case events.SetAlarm(on):
                self.outputs.set_alarm(on)
            case events.Remember():
                self.spawn(self.remember())
            case Report():
                self.recorder.record(action)
            case _:
                assert_never(action)

    def input_changed(self, source: Input, active: bool) -> None:
        self.door.handle(events.InputChanged(source, active))
        if self.panel and source is Input.TAMPER:
            self.panel.set_tamper(active)

    def lend(self, seconds: float, user: str) -> Loan:
        if self._loan and not self._loan.ended.is_set():
            raise DigitgateError(f"{self._loan.user} is using the scanner and reader: try again when they are done")
        self._loan = Loan(self.door, self.scanner, self.reader, user)
        self.spawn(self._loan.run(seconds))
        return self._loan

    async def remember(self) -> DigitgateError | None:
        error = await self.workers.memory.run(lambda: self.memory.save(self.door.state.memory))
        self.door.set_warning("memory", error and f"lockdown and lockouts would not survive a restart: {error}")
        return error

    async def remember_or_raise(self) -> None:
        if error := await self.remember():
            raise DigitgateError(f"in force until the door restarts, but not yet saved: {error}")

    async def reload(self, user: str) -> None:
        old = self.config
        try:
            new = load_config(self.config_path)
            if fixed := [name for name in NEED_A_RESTART if getattr(new, name) != getattr(old, name)]:
                raise ConfigError(f"a change to {', '.join(fixed)} needs a restart: systemctl restart digitgated")
        except DigitgateError as error:
            detail = " ".join(f"the old config stays: {error}".split())
            self.door.report(Report(Outcome.REFUSED, "config", user=user, detail=detail))
            raise
        self.config, self.recorder.settings = new, new.log
        self.door.handle(events.Reconfigured(new.door))
        self.door.report(Report(Outcome.CHANGED, "config", user=user))
        if new.source != old.source:
            self.spawn(self.scanner.replace(self.devices.scanner(new)))
        if new.reader != old.reader:
            self.spawn(self.reader.replace(self.devices.reader(new)))
        if new.modes != old.modes and self._roster:
            await self._roster.refresh(again=True)

    async def reload_on_signal(self) -> None:
        with suppress(DigitgateError):  # it is in the journal
            await self.reload("")

    def status(self) -> DoorStatus:
        state, now, roster = self.door.state, self.devices.clock.now(), self._roster
        log_trouble = {"event-log": self.recorder.trouble} if self.recorder.trouble else {}
        return DoorStatus(
            name=self.config.name,
            version=self._version,
            site=self.keys.site.hex() if self.keys else "",
            key_versions=tuple(generation.version for generation in self.keys.generations) if self.keys else (),
            serial=roster.serial if roster else 0,
            holders=roster.holders if roster else 0,
            model=roster.head.activation.active if roster else "",
            locked=self.pins.strike.is_locked,
            signal=state.showing or Signal.READY,
            lockdown=state.lockdown,
            lent=state.lent,
            inputs=tuple(sorted(state.inputs)),
            alarms=tuple(state.alarms),
            faults=dict(state.faults),
            warnings=self.door.warnings | log_trouble,
            locked_out={who: max(0.0, until - now.ticks) for who, until in state.delayed_until.items()},
            clock_trusted=now.wall is not None,
            time_zone=state.rules.time_zone,
            ready=self._ready,
        )

    @cached_property
    def _version(self) -> str:
        return version("digitgate")

    async def _heartbeat(self) -> None:
        while True:
            if not self.workers.stuck:
                notify("WATCHDOG=1")
            self.door.set_warning("clock", None if self.devices.clock.trusted else UNTRUSTED_CLOCK)
            self._entrance.forget()
            if "memory" in self.door.warnings:
                self.spawn(self.remember())
            await asyncio.sleep(HEARTBEAT)
