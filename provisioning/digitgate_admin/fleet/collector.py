"""Answers the doors' reports, collects their events, and passes each change on at once. It never needs the keys."""

import time
from collections.abc import Callable
from contextlib import suppress

from msgspec.structs import replace

from digitgate.access.reports import Alarm, Outcome, Report
from digitgate.audit import LoggedEvent
from digitgate.errors import DigitgateError
from digitgate.runtime.fleet.channel import Stranger
from digitgate.runtime.fleet.connection import Connection
from digitgate.runtime.fleet.messages import topic
from digitgate.runtime.fleet.once import Once
from digitgate_admin.fleet.membership import COLLECTOR, in_memory, working_folder
from digitgate_admin.fleet.outbox import Outbox
from digitgate_admin.fleet.peer import Peer
from digitgate_admin.fleet.plan import Plan
from digitgate_admin.fleet.sightings import Sightings
from digitgate_admin.site import Site

LOOK = 0.02  # seconds between looks at the site's database
SOONEST_SAVE = 0.1
RETRY = 1.0  # after the site's own files have failed


class Collector:
    """`site` is opened for it alone, since it notices only the changes that others commit."""

    def __init__(self, site: Site, tell: Callable[[str], None] = lambda _: None, listen_only: bool = False) -> None:
        self._site, self._tell, self._listen_only = site, tell, listen_only
        self._folder, self._outbox = working_folder(site), Outbox(site)
        self._saved, self._saved_at = Sightings.read(self._folder), 0.0
        self._version: object = None
        self._peers: dict[str, Peer] = {}  # by the topic that each writes
        self._due: dict[Peer, bool] = {}  # whether each must be answered even with nothing new
        self._logged, self._outsiders, self._outage = Once(), Once(), False
        self._started, self._session = time.time(), 0
        self._plan = Plan(site)
        self.broker = self._plan.fleet.broker
        with in_memory(self._plan.fleet.authority.issue(COLLECTOR)) as pem:
            self.connection = Connection(self.broker.host, self.broker.port, pem, COLLECTOR, topic("+", "door"))

    def step(self) -> None:
        try:
            received = self.connection.receive(LOOK)
            self._follow_site()
            self._call_doors()
            self._collect(received)
            self._answer()
            self._watch_broker()
            self._watch_doors()
            self._save()
        except DigitgateError as error:
            self._complain(Outcome.WARNING, str(error))
            time.sleep(RETRY)

    def close(self) -> None:
        self.connection.close()
        self._saved_at = 0.0
        with suppress(DigitgateError):
            self._save()

    def _follow_site(self) -> None:
        version = self._site.db.one("PRAGMA data_version"), self._site.serial
        if version == self._version:
            return
        self._plan, known, self._peers = Plan(self._site), self._peers, {}
        for member in self._plan.fleet.members.values():
            name = topic(member.identity, "door")
            self._peers[name] = known.get(name) or Peer(self._site, member, self._saved.doors.get(member.identity))
            if name not in known:
                self._send(self._peers[name], self._peers[name].channel.greet())
        self._due = {peer: self._due.get(peer, False) for peer in self._peers.values() if peer.is_present}
        self._version = version
        self._outbox.tidy(wait=False)

    def _call_doors(self) -> None:
        if self._session != self.connection.sessions:
            self._session, self._due = self.connection.sessions, {}
            for peer in self._peers.values():
                peer.start_over()
                self._send(peer, peer.channel.greet())

    def _collect(self, received: list[tuple[str, bytes]]) -> None:
        batches: dict[Peer, list[LoggedEvent]] = {}
        for name, message in received:
            if (peer := self._peers.get(name)) is None:
                if not self._outsiders.is_new(name):  # a door that is joining reports once before it is admitted
                    self._complain(Outcome.REFUSED, "messages come from a door that is retired, or never joined")
            elif events := self._hear(peer, message):
                batches[peer] = events
        try:
            if batches:
                self._site.log.add(event for events in batches.values() for event in events)
        except DigitgateError as error:
            self._complain(Outcome.WARNING, f"{error}; the doors keep their events meanwhile")
            for peer in batches:
                peer.paused_until = time.monotonic() + RETRY
            return
        for peer, events in batches.items():
            peer.collected = events[-1].id

    def _hear(self, peer: Peer, message: bytes) -> list[LoggedEvent]:
        try:
            report = peer.channel.open(message)
            if isinstance(report, Stranger):
                # Until it reports, anything else would echo its last run, and it would take that for a replay.
                peer.is_present = False
                self._due.pop(peer, None)
                self._send(peer, peer.channel.greet(report))
            if isinstance(report, Stranger | None):
                return []
            events = peer.take(report, self._plan.floor)
        except DigitgateError as error:
            self._complain(Outcome.REFUSED, f"door {peer.name}: {error}")
            return []
        self._due[peer] = True
        return events

    def _answer(self) -> None:
        while self._due and self.connection.is_up and not self.connection.is_congested:
            peer = next(iter(self._due))
            answer = peer.answer(self._plan, self._outbox, self._listen_only)
            if self._due.pop(peer) or answer != peer.last_answer:
                peer.last_answer = answer
                self._send(peer, peer.channel.seal(answer))

    def _watch_broker(self) -> None:
        trouble = self.connection.trouble
        if trouble and not self._outage:
            self._outage = True
            self._log(Report(Outcome.WARNING, "broker", detail=trouble))
        elif self._outage and not trouble and self._is_heard():
            self._outage = False
            self._log(Report(Outcome.RECOVERED, "broker"))

    def _watch_doors(self) -> None:
        now = time.time()
        for peer in self._peers.values():
            if not (seen := peer.sighting):
                continue
            since = seen.heard if seen.alarmed else max(seen.heard, self._started)
            if (silent := now - since > seen.report.alarm_after + seen.report.heartbeat) != seen.alarmed:
                peer.sighting = replace(seen, alarmed=silent)
                outcome = Outcome.ALARM if silent else Outcome.CLEARED
                self._log(Report(outcome, Alarm.OUT_OF_CONTACT.value, detail=f"door {peer.name}"))

    def _is_heard(self) -> bool:
        return any(peer.is_present for peer in self._peers.values()) or not self._peers

    def _save(self) -> None:
        waited = time.monotonic() - self._saved_at
        if waited < SOONEST_SAVE:
            return
        doors = {peer.member.identity: peer.sighting for peer in self._peers.values() if peer.sighting}
        sightings = Sightings(doors, self.connection.trouble)
        if not sightings.supersedes(self._saved, self._started, waited):
            return
        if unrecorded := [peer for peer in self._peers.values() if peer.unrecorded(self._plan)]:
            with self._site.change():
                for peer in unrecorded:
                    if self._site.doors.get(peer.name):
                        peer.record(self._plan, self._listen_only)
        sightings.write(self._folder)
        self._saved, self._saved_at = sightings, time.monotonic()

    def _send(self, peer: Peer, message: bytes) -> None:
        self.connection.send(topic(peer.member.identity, "site"), message)

    def _complain(self, outcome: Outcome, detail: str) -> None:
        if self._logged.is_new(detail):
            self._log(Report(outcome, "fleet", detail=detail))

    def _log(self, report: Report) -> None:
        event = LoggedEvent.stamp(report, "", self._site.clock.trusted)
        self._tell(event.sentence)
        with suppress(DigitgateError):
            self._site.log.add([event])
