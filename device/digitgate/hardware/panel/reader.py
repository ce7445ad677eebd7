"""The door as a panel sees it: one reader, with one LED, a buzzer and a tamper switch, over Secure Channel only."""

import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import closing
from typing import NamedTuple

import osdp
from osdp import Capability, CardFormat, LibFlag, StatusReportType, commands, events

from digitgate.errors import DigitgateError
from digitgate.hardware.panel.formats import encode
from digitgate.hardware.panel.port import Port
from digitgate.hardware.panel.settings import PanelSettings
from digitgate.hardware.panel.signals import Signals

CREDENTIAL_LIFE = 2.0  # seconds; any later, and the door would open for whoever stands there then
REOPEN_AFTER = 1.0
_TICK = 0.05
_CAPABILITIES = (Capability.CardDataFormat, 1, 0), (Capability.LEDControl, 4, 1), (Capability.AudibleControl, 2, 1)
NO_SESSION = "no secure channel with the access panel: check its wiring, address and key"
SILENT = f"the access panel did not collect a holder's number within {CREDENTIAL_LIFE:g} s: it has stopped polling"


class PanelOffline(DigitgateError):
    pass


class _Credential(NamedTuple):
    event: events.CardRead
    deadline: float


class Panel:
    """The callbacks come from the panel's own thread, on each change."""

    def __init__(
        self,
        settings: PanelSettings,
        key: bytes,
        on_led: Callable[[str], None],
        on_buzzer: Callable[[bool], None],
        on_problem: Callable[[str | None], None],
    ) -> None:
        self._settings, self._key = settings, key
        self._on_led, self._on_buzzer, self._on_problem = on_led, on_buzzer, on_problem
        self.problem: str | None = NO_SESSION  # why the panel is offline; None while it is online
        self._signals, self._colour, self._sounding = Signals(), "off", False
        self._lock = threading.RLock()
        self._credentials: deque[_Credential] = deque()  # until each has gone out
        self._tamper = self._tamper_untold = False
        self._told: bool | None = None  # the tamper state that this session last heard of
        self._submitted = False  # libosdp has an event to send with the next poll
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._run, name="panel", daemon=True)

    def start(self) -> None:
        osdp.set_log_handler(lambda *_: None)  # it would log each try of a panel with the wrong key
        self._thread.start()

    def close(self) -> None:
        self._closing.set()
        if self._thread.is_alive():
            self._thread.join(5)

    def send_credential(self, number: int) -> None:
        """The panel gets it with its next poll in this session, within `CREDENTIAL_LIFE`, or never."""
        data, bits = encode(self._settings, number)
        kind = CardFormat.Unspecified if self._settings.format == "raw" else CardFormat.Wiegand
        event = events.CardRead(format=kind, data=data, bits=bits)
        with self._lock:
            if self.problem:
                raise PanelOffline(self.problem)
            self._credentials.append(_Credential(event, time.monotonic() + CREDENTIAL_LIFE))

    def set_tamper(self, active: bool) -> None:
        """An opening is reported even if it is over by the time that the panel listens."""
        with self._lock:
            self._tamper_untold |= active and not self._tamper
            self._tamper = active

    def _run(self) -> None:
        while not self._closing.is_set():
            problem = NO_SESSION
            try:
                with closing(Port(self._settings)) as port:
                    self._serve(port)
            except OSError as error:
                problem = f"cannot use the panel's port {self._settings.port}: {error}"
            finally:
                self._publish(problem)
            self._closing.wait(REOPEN_AFTER)

    def _serve(self, port: Port) -> None:
        """Answer polls as they arrive; libosdp's own thread would sleep between them."""
        settings, flags = self._settings, [LibFlag.EnforceSecure]
        info = osdp.PDInfo(settings.address, port, self._key, flags=flags, baud_rate=settings.baud)
        capabilities = osdp.PDCapabilities([*_CAPABILITIES])
        device = osdp.PeripheralDevice(info, capabilities, osdp.LogLevel.Emergency, self._obey, self._sent)
        try:
            while not self._closing.is_set():
                port.wait(_TICK)
                self._turn(device, port)
        finally:
            device.flush_events()
            # The binding's own callbacks make a cycle through C, which Python could never free.
            device.ctx.set_command_callback(lambda _: (0, None))
            device.ctx.set_event_completion_callback(lambda *_: None)

    def _turn(self, device: osdp.PeripheralDevice, port: Port) -> None:
        waiting = self._credentials[0] if self._credentials else None
        if waiting and time.monotonic() > waiting.deadline:
            # The session stays, since a panel that loses one may not try again for minutes.
            device.flush_events()
            self._publish(SILENT)
        elif not self.problem and not self._submitted and (event := self._next_event()):
            self._submitted = device.submit_event(event)
        replies = port.replies
        device.ctx.refresh()
        if waiting and port.replies != replies and waiting not in self._credentials:
            port.repeat_only_until(waiting.deadline)
        while device.get_command(-1):  # the binding also keeps each in a queue, without limit
            pass
        if device.is_sc_active():
            self._publish(self.problem if port.replies == replies and self.problem == SILENT else None)
        else:
            device.flush_events()
            self._publish(NO_SESSION)

    def _next_event(self) -> events.Event | None:
        with self._lock:
            tamper = self._tamper or self._tamper_untold
            if tamper != self._told or self._tamper_untold:
                return events.Status(type=StatusReportType.Local, report=bytes([tamper, 0]))
            return self._credentials[0].event if self._credentials else None

    def _sent(self, event: events.Event, status: osdp.CompletionStatus) -> None:
        with self._lock:
            self._submitted = False
            if not isinstance(event, events.Status):
                if self._credentials:
                    self._credentials.popleft()
            elif status == osdp.CompletionStatus.Ok:
                self._told = bool(event.report[0])
                self._tamper_untold &= not self._told

    def _obey(self, command: commands.Command) -> commands.Command | None:
        match command:
            case commands.LED():
                self._signals.set_led(command, time.monotonic())
            case commands.Buzzer():
                self._signals.set_buzzer(command, time.monotonic())
            case commands.Status(type=StatusReportType.Local):
                return commands.Status(type=command.type, report=bytes([self._tamper, 0]))  # tamper, power failure
            case _:  # a new key or address among them: neither would outlast a restart
                raise osdp.NakError(osdp.NakCode.Record)
        return None

    def _publish(self, problem: str | None) -> None:
        with self._lock:
            changed, self.problem = problem != self.problem, problem
            if problem:
                self._credentials.clear()
                self._told = None
                self._signals.interrupt()
        if changed:
            self._on_problem(problem)
        now = time.monotonic()
        if (colour := "off" if problem else self._signals.colour(now)) != self._colour:
            self._on_led(colour)
        if (sounding := self._signals.sounding(now)) != self._sounding:
            self._on_buzzer(sounding)
        self._colour, self._sounding = colour, sounding
