"""Events as journald entries with fields to filter by, or as plain lines where there is no journal."""

import os
import socket
import sys
import syslog
import uuid
from collections.abc import Callable
from contextlib import suppress

from digitgate.access.reports import Outcome
from digitgate.audit import LoggedEvent

Journal = Callable[[LoggedEvent], None]
JOURNALD = "/run/systemd/journal/socket"
_NAMESPACE = uuid.UUID("5f0c6f0e-6d0b-4b55-9a3e-d161767a7e00")
PRIORITIES = {
    Outcome.ALARM: syslog.LOG_CRIT,
    Outcome.FAULT: syslog.LOG_ERR,
    Outcome.WARNING: syslog.LOG_WARNING,
    Outcome.REFUSED: syslog.LOG_WARNING,
    Outcome.LOCKDOWN: syslog.LOG_WARNING,
    Outcome.DENIED: syslog.LOG_NOTICE,
    Outcome.UNLOCKED: syslog.LOG_NOTICE,
    Outcome.CHANGED: syslog.LOG_NOTICE,
}


def message_id(outcome: Outcome) -> str:
    """Admins' filters and the catalog depend on these."""
    return uuid.uuid5(_NAMESPACE, outcome).hex


def open_journal() -> Journal:
    return to_journald if "JOURNAL_STREAM" in os.environ else to_standard_error


def to_standard_error(event: LoggedEvent) -> None:
    with suppress(OSError):
        print(f"{event.door}: {event.sentence}", file=sys.stderr, flush=True)


def to_journald(event: LoggedEvent, address: str = JOURNALD) -> None:
    """A journal that is stuck must not hold up the door; the event log has the event too."""
    fields = {
        "MESSAGE": f"{event.door}: {event.sentence}",
        "MESSAGE_ID": message_id(event.outcome),
        "PRIORITY": PRIORITIES.get(event.outcome, syslog.LOG_INFO),
        "SYSLOG_IDENTIFIER": "digitgated",
        "DOOR": event.door,
        "OUTCOME": event.outcome,
        "REASON": event.reason,
        "HOLDER": event.holder,
        "ADMIN": event.user,
        "CLOCK": "trusted" if event.trusted else "untrusted",
    }
    _send("".join(f"{name}={value}\n" for name, value in fields.items() if value != ""), address)


def notify(state: str) -> None:
    """Tell systemd how the service is doing, as sd_notify(3) does."""
    if address := os.environ.get("NOTIFY_SOCKET"):
        _send(state, "\0" + address[1:] if address.startswith("@") else address)


def _send(text: str, address: str) -> None:
    with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as sender:
        sender.sendto(text.encode(), socket.MSG_DONTWAIT, address)
