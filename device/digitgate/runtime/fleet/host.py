"""What the fleet link may ask of the daemon. Every call may block, and may come from any thread but the loop's."""

from collections.abc import Sequence
from typing import Protocol

from digitgate.access.reports import Report
from digitgate.access.roster import Denial
from digitgate.audit import LoggedEvent
from digitgate.runtime.protocol import DoorStatus


class FleetHost(Protocol):
    def apply(self, sealed: bytes) -> None:
        """Verify and store an update, or raise a `DigitgateError`. Only success is logged for the caller."""

    def deny(self, denials: Sequence[Denial]) -> None:
        """Put them in force and on disk, or raise a `DigitgateError`."""

    def lock_down(self, order: int) -> None: ...

    def status(self) -> DoorStatus: ...

    def denials(self) -> list[Denial]: ...

    def events_after(self, last: str | None, limit: int) -> list[LoggedEvent]: ...

    def report(self, report: Report, /) -> None: ...

    def set_out_of_contact(self, on: bool) -> None: ...
