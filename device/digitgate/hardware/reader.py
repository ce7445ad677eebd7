"""A PC/SC card reader, as the daemon and the desk use it."""

from collections.abc import Sequence
from contextlib import suppress
from types import NoneType

from digitgate.hardware.child import START_TIME, DeviceError, Driver, driver_command
from digitgate.hardware.messages import Find, OpenReader, Release, Transmit, Wait
from digitgate.hardware.settings import ReaderSettings

PCSC = driver_command("digitgate.hardware.pcsc_driver")


class ReaderProcess(Driver):
    def __init__(self, settings: ReaderSettings, command: Sequence[str] | None = None) -> None:
        super().__init__(command or PCSC, "card reader", settings.timeout, OpenReader(settings))

    def wait_for_card(self, timeout: float) -> bool:
        """True once for each arrival. A card that was lying there when the reader was opened is none."""
        return self.ask(Wait(timeout, lying_counts=False), bool, timeout)

    def take_card(self, timeout: float) -> bool:
        """Connect to the card that is lying there, or else to the next one."""
        return self.ask(Wait(timeout, lying_counts=True), bool, timeout)

    def transmit(self, apdu: bytes) -> bytes:
        return self.ask(Transmit(apdu), bytes)

    def release(self) -> None:
        if self.is_open:
            with suppress(DeviceError):  # the driver is dead, which has released the card too
                self.ask(Release(), NoneType)


def list_readers() -> list[str]:
    with Driver(PCSC, "card reader", START_TIME) as driver:
        return driver.ask(Find(), list[str])
