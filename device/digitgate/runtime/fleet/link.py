"""The thread that keeps a door in step with the site. The door never waits for it."""

import io
import os
import threading
import time
from contextlib import suppress
from pathlib import Path

from digitgate.access.reports import Outcome, Report
from digitgate.errors import DigitgateError
from digitgate.runtime.fleet.channel import Channel, Stranger
from digitgate.runtime.fleet.connection import Connection
from digitgate.runtime.fleet.credential import Credential, CredentialError, door_of
from digitgate.runtime.fleet.follower import Follower
from digitgate.runtime.fleet.host import FleetHost
from digitgate.runtime.fleet.messages import FromSite, topic
from digitgate.runtime.fleet.settings import FleetSettings
from digitgate.vault import DoorKeys

TICK = 1.0  # seconds
JUNK_PAUSE = 0.02  # after each message that proves nothing: at most 50 of them are read in a second
STARTING_PAUSE = 0.1
CLOSING_TIME = 2.0


class FleetLink:
    def __init__(self, settings: FleetSettings, name: str, keys: DoorKeys, pem: Path, host: FleetHost) -> None:
        credential = Credential.read(pem)
        if door_of(credential.identity) != name:
            raise CredentialError(f"{pem} was not made for door {name}: run 'digitgate fleet join {name}'")
        self._settings, self._host, self._identity = settings, host, credential.identity
        self._connection = Connection(
            settings.broker, settings.port, pem, self._identity, topic(self._identity, "site")
        )
        self._channel = Channel(credential.link_key(keys), "door", FromSite)
        self._follower = Follower(settings, host)
        self._bell = io.FileIO(os.eventfd(0, os.EFD_NONBLOCK | os.EFD_CLOEXEC))
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._run, name="fleet", daemon=True)
        self._contact = time.monotonic()
        self._next_report = 0.0
        self._session = 0
        self._has_events = self._alarmed = self._outage = False

    def start(self) -> None:
        self._thread.start()

    def wake(self) -> None:
        """There are new events."""
        with suppress(ValueError):  # closed
            os.eventfd_write(self._bell.fileno(), 1)

    def close(self) -> None:
        self._closing.set()
        self.wake()
        if self._thread.is_alive():
            self._thread.join(CLOSING_TIME)
        if not self._thread.is_alive():
            self._bell.close()

    def _run(self) -> None:
        while not self._closing.is_set():
            try:
                self._watch()
                self._report()
                self._listen()
            except Exception as error:  # a link that died would miss revocations, and raise no alarm
                if not self._closing.wait(TICK):
                    with suppress(Exception):
                        self._follower.complain(Outcome.WARNING, f"the link starts over after {error!r}")
        self._connection.close()

    def _watch(self) -> None:
        silent = time.monotonic() - self._contact > self._settings.alarm_after
        if silent != self._alarmed:
            self._host.set_out_of_contact(silent)
            self._alarmed = silent
        if self._connection.trouble and not self._outage:
            self._host.report(Report(Outcome.WARNING, "broker", detail=self._connection.trouble))
            self._outage = True

    def _report(self) -> None:
        connection, now = self._connection, time.monotonic()
        due = now >= self._next_report or self._session != connection.sessions
        if (due or (self._has_events and self._channel.answered)) and connection.is_up and not connection.is_congested:
            self._session, self._has_events, self._next_report = connection.sessions, False, now + STARTING_PAUSE
            report = self._follower.report()
            if report.status.serial or report.status.ready:  # else it may just not have read its store yet
                self._next_report = now + self._settings.heartbeat
                connection.send(topic(self._identity, "door"), self._channel.seal(report))

    def _listen(self) -> None:
        can_report = self._connection.is_up and not self._connection.is_congested
        wait = self._next_report - time.monotonic() if can_report else self._settings.heartbeat
        received = self._connection.receive(min(wait, TICK), self._bell.fileno(), most=1)
        self._has_events |= self._bell.read(8) is not None
        for _, message in received:
            self._hear(message)

    def _hear(self, message: bytes) -> None:
        try:
            answer = self._channel.open(message)
        except DigitgateError as error:
            self._follower.complain(Outcome.REFUSED, error)
            self._closing.wait(JUNK_PAUSE)
            return
        if isinstance(answer, Stranger):
            self._closing.wait(JUNK_PAUSE)
        elif answer:
            self._contact = max(self._contact, self._channel.proven)
            if self._outage:
                self._host.report(Report(Outcome.RECOVERED, "broker"))
                self._outage = False
        if not isinstance(answer, FromSite) or self._follower.follow(answer):
            self._next_report = 0.0
