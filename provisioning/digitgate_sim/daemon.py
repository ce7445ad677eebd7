"""`digitgated` on virtual devices: `python -m digitgate_sim.daemon BENCH --config FILE`, BENCH being JSON."""

import io
import os
import signal
import sys
import threading
import time
from pathlib import Path

import msgspec
from gpiozero.pins.mock import MockFactory, MockPin

from digitgate.hardware.gpio import GpiodFactory
from digitgate.runtime.clock import Clock
from digitgate.runtime.devices import Devices
from digitgate.runtime.main import main
from digitgate_sim.workbench import ClockSetting, Workbench


def watched_pins(folder: Path) -> MockFactory:
    """gpiozero's mock pins, each with a file of its changes that another process can read."""

    class WatchedPin(MockPin):  # type: ignore[misc]
        def _change_state(self, value: bool) -> bool:
            changed: bool = super()._change_state(value)
            if changed:
                self.clear_states()  # its own list of them would grow for ever
                with (folder / self.info.name).open("a") as changes:
                    changes.write(f"{time.monotonic()} {value:d}\n")
            return changed

    return MockFactory(pin_class=WatchedPin)


def follow_host(pins: MockFactory | None) -> None:
    """Standard input has a line "PIN CLOSED" for each move of a contact. Its end means that the host has gone."""
    for line in io.FileIO(0):
        pin, closed = map(int, line.split())
        if pins:
            (pins.pin(pin).drive_low if closed else pins.pin(pin).drive_high)()
    os.kill(os.getpid(), signal.SIGTERM)


def virtual_devices(bench: Workbench) -> Devices:
    def setting() -> ClockSetting:
        return msgspec.json.decode(Path(bench.clock).read_bytes(), type=ClockSetting)

    clock = Clock(lambda: time.time() + setting().offset, lambda _: setting().vouched_for)
    pins = watched_pins(Path(bench.pins)) if bench.pins else None
    threading.Thread(target=follow_host, args=[pins], daemon=True).start()
    return Devices((lambda _: pins) if pins else GpiodFactory, bench.scanner, bench.reader, clock)


if __name__ == "__main__":
    main(sys.argv[2:], obj=virtual_devices(msgspec.json.decode(sys.argv[1], type=Workbench)))
