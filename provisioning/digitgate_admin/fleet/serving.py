"""Running the collector: for good as a service, or for the length of one command where no service runs."""

import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from pathlib import Path

from digitgate.errors import DigitgateError
from digitgate.runtime.fleet.connection import FIRST_PAUSE
from digitgate_admin.fleet.collector import Collector
from digitgate_admin.fleet.locks import turn
from digitgate_admin.fleet.membership import fleet_of, working_folder
from digitgate_admin.site import Site
from digitgate_admin.site.folder import DATABASE

LOCK = "collector.lock"
CHECK = 0.5  # seconds
NO_COLLECTOR = "no collector is running: run 'sudo systemctl enable --now digitgate-fleet'"


def is_idle(site: Site) -> bool:
    with turn(working_folder(site) / LOCK, wait=False) as idle:
        return idle


def serve(folder: Path, stop: threading.Event, tell: Callable[[str], None]) -> None:
    """It starts over when a restore replaces the site, or the broker moves."""
    while not stop.is_set():
        opened = _identity(folder)
        with Site(folder) as site, turn(working_folder(site) / LOCK, wait=False) as held:
            if not held:
                stop.wait(CHECK)
                continue
            with closing(Collector(site, tell)) as collector:
                tell(f"Collecting through the broker at {collector.broker.host}, port {collector.broker.port}.")
                while not stop.is_set() and _identity(folder) == opened and fleet_of(site).broker == collector.broker:
                    until = time.monotonic() + CHECK
                    while time.monotonic() < until and not stop.is_set():
                        collector.step()


class Attendant(ExitStack):
    """Lets a command wait for doors. Whenever no collector is at work, it is one itself."""

    def __init__(self, site: Site, listen_only: bool = False) -> None:
        super().__init__()
        self._site, self._listen_only = site, listen_only
        self._collector: Collector | None = None

    def wait(self, seconds: float) -> None:
        until = time.monotonic() + seconds
        self._collector = self._collector or self._take_over()
        while self._collector and time.monotonic() < until:
            self._collector.step()
        time.sleep(max(until - time.monotonic(), 0))

    def _take_over(self) -> Collector | None:
        with ExitStack() as attempt:
            if not attempt.enter_context(turn(working_folder(self._site) / LOCK, wait=False)):
                return None
            own = attempt.enter_context(Site(self._site.folder))
            collector = attempt.enter_context(closing(Collector(own, listen_only=self._listen_only)))
            # During a restore, the old site's service still claims the broker. It is the one to back off.
            collector.connection.longest_pause = FIRST_PAUSE
            self.enter_context(attempt.pop_all())
        return collector


def _identity(folder: Path) -> int:
    try:
        return (folder / DATABASE).stat().st_ino
    except OSError as error:
        raise DigitgateError(f"cannot open the site in {folder}: {error.strerror}") from error
