"""Builds a door from its config, runs it, and takes it down with the lock shut."""

import asyncio
import fcntl
import os
from collections.abc import Callable, Coroutine
from contextlib import AsyncExitStack, suppress
from functools import partial
from pathlib import Path
from typing import Any

from digitgate.access import machine
from digitgate.access.lockout import Memory
from digitgate.access.reports import Outcome, Report
from digitgate.access.signals import Input
from digitgate.config import Config, load_config
from digitgate.errors import DigitgateError
from digitgate.eventlog import EventLog
from digitgate.hardware.pins import Pins, open_pins
from digitgate.runtime.control import control_socket
from digitgate.runtime.controller import Controller
from digitgate.runtime.devices import Devices
from digitgate.runtime.fleet_host import LoopHost
from digitgate.runtime.journal import notify
from digitgate.runtime.memory import MemoryFile, recall
from digitgate.runtime.recorder import Recorder
from digitgate.runtime.session import Session
from digitgate.runtime.wiring import note_wiring
from digitgate.runtime.workers import Workers
from digitgate.store import Store
from digitgate.vault import DoorKeys, read_door_keys

INPUT_WAIT = 0.5  # seconds beyond the debounce, for each contact to report its level
FLUSH_WAIT = 3.0


class Daemon:
    def __init__(self, config_path: Path, devices: Devices) -> None:
        self._path, self._config, self._devices = config_path, load_config(config_path), devices
        self._loop = asyncio.get_running_loop()
        self._ended: asyncio.Future[None] = self._loop.create_future()
        self._tasks: set[asyncio.Task[object]] = set()
        self._controller: Controller | None = None
        self._early: asyncio.Queue[tuple[Input, bool]] = asyncio.Queue()  # inputs from before the machine starts

    def stop(self, error: BaseException | None = None) -> None:
        if self._ended.done():
            return
        if error:
            self._ended.set_exception(error)
        else:
            self._ended.set_result(None)

    def reload(self) -> None:
        if self._controller:
            self._spawn(self._controller.reload_on_signal())

    async def run(self) -> None:
        """Any error that nothing expected ends the daemon, locked, and systemd starts a fresh one."""
        config, devices, workers = self._config, self._devices, Workers()
        self._loop.set_exception_handler(self._unexpected)
        log = EventLog(config.paths.events)
        recorder = Recorder(config.name, config.log, log, devices.journal, devices.clock, workers.log)
        async with AsyncExitStack() as stack:
            stack.callback(workers.close)
            stack.callback(os.close, _claim(Path(config.paths.state)))
            stack.push_async_callback(_briefly, recorder.close)
            try:
                pins = open_pins(config.pins, devices.pin_factory(config.pins.chip), self._loop, self._input)
            except DigitgateError as error:
                recorder.record(Report(Outcome.FAULT, "pins", detail=str(error)))
                raise
            stack.callback(pins.close)
            note_wiring(config.pins)
            controller = await self._build(pins, workers, recorder)
            stack.push_async_callback(self._take_down, controller)
            await stack.enter_async_context(control_socket(Path(config.paths.socket), partial(Session, controller)))
            self._join_panel(controller, stack)
            self._join_fleet(controller, stack)
            stack.callback(pins.strike.unlock_for, 0)
            stack.callback(controller.door.close)
            self._spawn(controller.run())
            notify("READY=1")
            await self._ended

    async def _build(self, pins: Pins, workers: Workers, recorder: Recorder) -> Controller:
        config, keys, keys_trouble = self._config, None, None
        try:
            keys = read_door_keys(config.paths.credential("door.keys"))
        except DigitgateError as error:
            keys_trouble = f"{error}; add this door to a site"
        try:
            memory = saved = recall(config.paths.memory)
        except DigitgateError as error:
            memory, saved = _assume_lockdown(config, keys), None
            recorder.record(Report(Outcome.LOCKDOWN, "on", detail=f"it may have been on before the restart: {error}"))
        state, actions = machine.start(config.door, memory, await self._first_inputs(), self._devices.clock.now())
        memory_file = MemoryFile(config.paths.memory, saved)
        self._controller = Controller(
            self._path, config, self._devices, pins, workers, recorder, memory_file, keys, state, self._spawn
        )
        for action in actions:
            self._controller.perform(action)
        self._controller.door.set_fault("keys", keys_trouble)
        return self._controller

    async def _first_inputs(self) -> frozenset[Input]:
        wired = {source for source in Input if getattr(self._config.pins, source)}
        levels: dict[Input, bool] = {}
        with suppress(TimeoutError):
            async with asyncio.timeout(self._config.pins.debounce + INPUT_WAIT):
                while wired - set(levels) or not self._early.empty():
                    source, levels[source] = await self._early.get()
        # A button that has not come to rest counts as down, so that its first report is no press.
        return frozenset(source for source in wired if levels.get(source, source is Input.EXIT_BUTTON))

    def _input(self, source: Input, active: bool) -> None:
        if self._controller:
            self._controller.input_changed(source, active)
        else:
            self._early.put_nowait((source, active))

    def _join_panel(self, controller: Controller, stack: AsyncExitStack) -> None:
        if self._config.panel is None:
            return
        try:
            from digitgate.runtime.panel import PanelService

            key_file = self._config.paths.credential("panel.key")
            panel = PanelService(controller.door, self._config.panel, key_file, controller.pins.indicator)
        except (DigitgateError, ModuleNotFoundError) as error:
            controller.door.set_fault("panel", _explained(error, "osdp"))
        else:
            controller.panel = panel
            stack.callback(panel.close)

    def _join_fleet(self, controller: Controller, stack: AsyncExitStack) -> None:
        config, host = self._config, LoopHost(controller)
        if config.fleet is None or controller.keys is None:
            return
        try:
            from digitgate.runtime.fleet.link import FleetLink

            link = FleetLink(config.fleet, config.name, controller.keys, config.paths.credential("fleet.pem"), host)
            link.start()
        except (DigitgateError, ModuleNotFoundError) as error:
            controller.door.set_warning("fleet", _explained(error, "fleet"))
            host.set_out_of_contact(True)
        else:
            controller.recorder.on_stored = link.wake
            stack.callback(link.close)
            stack.callback(host.close)

    async def _take_down(self, controller: Controller) -> None:
        notify("STOPPING=1")
        controller.door.close()
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        controller.scanner.close()
        controller.reader.close()
        await _briefly(controller.remember)
        error = self._ended.exception() if self._ended.done() and not self._ended.cancelled() else None
        controller.door.report(
            Report(Outcome.STOPPED, "error" if error else "asked", detail=type(error).__name__ * bool(error))
        )

    def _spawn(self, work: Coroutine[Any, Any, object]) -> None:
        def finished(task: asyncio.Task[object]) -> None:
            self._tasks.discard(task)
            if not task.cancelled() and task.exception():
                self.stop(task.exception())

        task = self._loop.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(finished)

    def _unexpected(self, loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
        if "handle" in context:  # a timer or an input's callback failed, so the door's state is in doubt
            self.stop(context.get("exception"))
        else:
            loop.default_exception_handler(context)


def _claim(state: Path) -> int:
    """Two daemons must never share a door."""
    try:
        state.mkdir(mode=0o700, parents=True, exist_ok=True)
        folder = os.open(state, os.O_RDONLY)
    except OSError as error:
        raise DigitgateError(f"cannot use the state folder {state}: {error.strerror}") from error
    try:
        fcntl.flock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError as error:
        os.close(folder)
        raise DigitgateError(f"another digitgated is running with the state folder {state}") from error
    return folder


def _assume_lockdown(config: Config, keys: DoorKeys | None) -> Memory:
    """No order that the site gave earlier may lift it."""
    with suppress(DigitgateError):
        return Memory(True, Store(config.paths.store, keys.store).head().serial if keys else 0)
    return Memory(True)


def _explained(error: Exception, extra: str) -> str:
    return f"install digitgate with its '{extra}' extra" if isinstance(error, ModuleNotFoundError) else str(error)


async def _briefly(work: Callable[[], Coroutine[Any, Any, object]]) -> None:
    with suppress(TimeoutError):
        await asyncio.wait_for(work(), FLUSH_WAIT)
