"""Ctrl-C and a dropped SSH connection: both unwind the command, and neither cuts a step that must be whole."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

_HANGUPS = (signal.SIGHUP, signal.SIGTERM)


def end_cleanly_on_hangup() -> AbstractContextManager[None]:
    return _handled(_HANGUPS, signal.default_int_handler)


@contextmanager
def uninterrupted() -> Iterator[None]:
    """An interrupt takes effect when the step is over."""
    held: list[int] = []
    try:
        with _handled((signal.SIGINT, *_HANGUPS), lambda number, _: held.append(number)):
            yield
    finally:
        if held:
            raise KeyboardInterrupt


@contextmanager
def _handled(signals: tuple[signal.Signals, ...], handler: Callable[[int, Any], Any]) -> Iterator[None]:
    on_main = threading.current_thread() is threading.main_thread()
    wanted = [number for number in signals if on_main and signal.getsignal(number) is not signal.SIG_IGN]
    before = {number: signal.signal(number, handler) for number in wanted}
    try:
        yield
    finally:
        for number, previous in before.items():
            signal.signal(number, previous)
