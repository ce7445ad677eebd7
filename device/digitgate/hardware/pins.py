"""Everything that is wired to the board's pins. All of it belongs to the loop's thread."""

from asyncio import AbstractEventLoop, TimerHandle
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from functools import partial

from gpiozero import Factory, GPIOZeroError, InputDevice, OutputDevice

from digitgate.access.signals import Input
from digitgate.hardware.indicator import Indicator, Output
from digitgate.hardware.messages import DeviceError
from digitgate.hardware.settings import InputPin, PinSettings


class Switch:
    """An output that starts and ends off. It does nothing if it is not wired, or once it is closed."""

    def __init__(self, pin: int | None, factory: Factory, active_high: bool = True) -> None:
        self._device = None if pin is None else OutputDevice(pin, active_high=active_high, pin_factory=factory)
        self.is_on = False

    def set(self, on: bool) -> None:
        if self._device:
            self._device.value = on
        self.is_on = on

    def close(self) -> None:
        self.set(False)
        if device := self._device:
            self._device = None
            device.close()


class Strike:
    def __init__(self, relay: Switch, loop: AbstractEventLoop) -> None:
        self._relay, self._loop = relay, loop
        self._relock: TimerHandle | None = None

    def unlock_for(self, seconds: float) -> None:
        """Replaces any release that is running; 0 locks now."""
        if self._relock:
            self._relock.cancel()
        self._relock = self._loop.call_later(seconds, self._relay.set, False) if seconds > 0 else None
        self._relay.set(seconds > 0)

    @property
    def is_locked(self) -> bool:
        return not self._relay.is_on


class Contact:
    """Reports its level at the start, and again whenever it has come to rest at the other one."""

    def __init__(
        self,
        wiring: InputPin,
        debounce: float,
        factory: Factory,
        loop: AbstractEventLoop,
        report: Callable[[bool], None],
    ) -> None:
        self._active_when_closed = wiring.active_when == "closed"
        self._debounce, self._loop, self._report = debounce, loop, report
        self._reported: bool | None = None
        self._device = InputDevice(wiring.pin, pull_up=True, pin_factory=factory)
        self._device.pin.edges = "both"
        self._device.pin.when_changed = self._edge
        self._timer = loop.call_later(debounce, self._rested)  # the pull-up needs time to charge a long cable

    def _edge(self, ticks: float, state: bool) -> None:
        """Runs on the pin factory's thread."""
        with suppress(RuntimeError):  # the loop has closed
            self._loop.call_soon_threadsafe(self._moved)

    def _moved(self) -> None:
        self._timer.cancel()
        self._timer = self._loop.call_later(self._debounce, self._rested)

    def _rested(self) -> None:
        if self._device.closed:
            return
        active = self._device.is_active == self._active_when_closed
        if active != self._reported:
            self._reported = active
            self._report(active)

    def close(self) -> None:
        self._device.close()


@dataclass(frozen=True)
class Pins:
    strike: Strike
    alarm: Switch
    indicator: Indicator
    _opened: ExitStack

    def close(self) -> None:
        self.strike.unlock_for(0)
        self._opened.close()


def open_pins(
    settings: PinSettings, factory: Factory, loop: AbstractEventLoop, on_input: Callable[[Input, bool], None]
) -> Pins:
    try:
        with ExitStack() as opened:
            relay = opened.enter_context(closing(locked_relay(settings, factory)))
            alarm = opened.enter_context(closing(Switch(settings.alarm, factory)))
            outputs = {
                output: opened.enter_context(closing(Switch(pin, factory))).set
                for output in Output
                if (pin := getattr(settings, output)) is not None
            }
            indicator = opened.enter_context(closing(Indicator(outputs, loop)))
            for name in Input:
                if wiring := getattr(settings, name):
                    opened.callback(Contact(wiring, settings.debounce, factory, loop, partial(on_input, name)).close)
            return Pins(Strike(relay, loop), alarm, indicator, opened.pop_all())
    except GPIOZeroError as error:
        raise DeviceError(f"cannot use the pins: {error}") from error


def force_locked(settings: PinSettings, factory: Factory) -> None:
    """For after a crash, which can leave a line driven: lock, and put out a green light or a buzzer left on."""
    locked_relay(settings, factory).close()
    for output in Output:
        with suppress(DeviceError):
            Switch(getattr(settings, output), factory).close()


def locked_relay(settings: PinSettings, factory: Factory) -> Switch:
    strike = settings.strike
    return Switch(strike.pin, factory, strike.unlocks_when == "high") if strike else Switch(None, factory)
