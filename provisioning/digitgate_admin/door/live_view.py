"""A running account of a door, as plain lines that any terminal or pipe can take."""

import queue
import threading
from contextlib import suppress
from datetime import UTC, datetime

import click
import msgspec

from digitgate.audit import LoggedEvent, printable
from digitgate.errors import DigitgateError
from digitgate.runtime.protocol import DoorStatus, Status, Watch
from digitgate_admin.control import DoorConnection
from digitgate_admin.door.status import changeable, describe

GLANCE = 0.1  # seconds between two looks at the lock and the inputs
News = LoggedEvent | DigitgateError


def follow(as_json: bool) -> None:
    # The listener owns its connection to the end: closing a stream that another thread reads would block.
    events, news = DoorConnection.local(), queue.SimpleQueue[News]()
    events.tell(Watch())
    threading.Thread(target=_listen, args=[events, news], daemon=True).start()
    with DoorConnection.local() as door, suppress(KeyboardInterrupt):
        state = door.ask(Status(), DoorStatus)
        click.echo(msgspec.json.encode({"status": state}) if as_json else f"{describe(state)}\n")
        while True:
            with suppress(queue.Empty):
                _show_event(news.get(timeout=GLANCE), as_json)
            if news.empty():
                before, state = state, door.ask(Status(), DoorStatus)
                _show_change(before, state, as_json)


def _listen(events: DoorConnection, news: queue.SimpleQueue[News]) -> None:
    with events:
        try:
            while True:
                news.put(events.receive(LoggedEvent, None))
        except DigitgateError as error:
            news.put(error)


def _show_event(event: News, as_json: bool) -> None:
    if isinstance(event, DigitgateError):
        raise event
    click.echo(msgspec.json.encode({"event": event}) if as_json else _line(event.sentence))


def _show_change(before: DoorStatus, state: DoorStatus, as_json: bool) -> None:
    changes = [f"{what.lower()}: {now}" for what, now in changeable(state).items() if changeable(before)[what] != now]
    if changes:
        click.echo(msgspec.json.encode({"status": state}) if as_json else _line(f"  {'; '.join(changes)}"))


def _line(text: str) -> str:
    return f"{datetime.now(UTC).astimezone():%H:%M:%S}  {printable(text)}"
