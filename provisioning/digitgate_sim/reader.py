"""A card reader that exists only in memory, and takes any `Link` for a card."""

import select
import socket
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from digitgate.card.link import CardGone, Link
from digitgate.hardware.messages import DeviceError, OpenReader, Request, Transmit, Wait
from digitgate_sim.host import VirtualDevice

EXCHANGE = 0.02  # seconds for one command and its reply, which puts a whole record at about half a second


@dataclass
class Visit:
    """What one driver knows, as counts of the cards presented so far."""

    connection: socket.socket
    answered: int = 0
    connected: int | None = None

    @property
    def is_over(self) -> bool:
        hangup = select.poll()
        hangup.register(self.connection, select.POLLHUP)
        return bool(hangup.poll(0))


class VirtualReader(VirtualDevice):
    def __init__(self, exchange: float = 0.0) -> None:
        self.exchange = exchange
        self._card: Link | None = None
        self._presented = 0
        self._watcher: Visit | None = None
        super().__init__("card reader")

    def present(self, card: Link) -> None:
        with self._changed:
            getattr(card, "reset", lambda: None)()  # a virtual card loses its session as it enters the field
            self._card = card
            self._presented += 1
            self._changed.notify_all()

    def remove(self) -> None:
        with self._changed:
            self._card = None

    def wait_until_watched(self, timeout: float = 30) -> None:
        """Wait for a driver to have the reader open: only a card that comes after that is an arrival."""
        with self._changed:
            if not self._changed.wait_for(self._is_watched, timeout):
                raise TimeoutError("no driver opened the virtual reader")

    def _is_watched(self) -> bool:
        return self._watcher is not None and self._watcher.connection.fileno() >= 0 and not self._watcher.is_over

    def _driver(self, connection: socket.socket) -> Callable[[Request], object]:
        return partial(self._answer, Visit(connection))

    def _answer(self, visit: Visit, request: Request) -> object:
        with self._changed:
            try:
                return self._act(visit, request)
            except DeviceError:
                if self._watcher is visit:
                    self._watcher = None
                raise

    def _act(self, visit: Visit, request: Request) -> object:
        self._work()
        match request:
            case OpenReader():
                visit.answered, self._watcher = self._presented, visit
                self._changed.notify_all()
                return "virtual reader"
            case Wait(timeout, lying_counts):

                def has_card() -> bool:
                    return self._card is not None and (lying_counts or self._presented != visit.answered)

                visit.connected = None
                self._work(timeout, until=has_card)
                if has_card():
                    visit.answered = visit.connected = self._presented
                return visit.connected is not None
            case Transmit(apdu):
                self._work(self.exchange)
                if self._card is None or visit.connected != self._presented:
                    raise CardGone("the card was taken away too soon")
                return self._card.transmit(apdu)
        visit.connected = None
        return None
