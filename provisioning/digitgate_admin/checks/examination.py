"""The whole of `digitgate doctor`, in order: for a door, or for a desk that has neither config nor daemon."""

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

from digitgate.biometrics.model import Model
from digitgate.config import DEFAULT_CONFIG, Config, load_config
from digitgate.errors import DigitgateError
from digitgate.runtime.clock import Clock
from digitgate.runtime.protocol import ActiveModel, DoorStatus, Status
from digitgate_admin.checks import devices, host, relay, running
from digitgate_admin.checks.findings import Finding, failed, ok, skipped, warning
from digitgate_admin.cli.device_options import Devices
from digitgate_admin.cli.directory import site_at_hand
from digitgate_admin.control import running_daemon
from digitgate_admin.models import vetting
from digitgate_admin.setup.starting_config import is_configured
from digitgate_admin.site import Site
from digitgate_admin.site.backups import known_backups
from digitgate_admin.station.devices import open_station

ROOT = Path("/")
LOAN = 120  # seconds
LOAD_TIME = 60
NOT_RUNNING = "sudo systemctl start digitgated; if it stops again, 'journalctl -u digitgated' says why"


@dataclass
class Examination:
    config_path: Path
    named: Devices
    config: Config | None = None
    status: DoorStatus | None = None
    site: Site | None = None
    model: Model | None = None

    @property
    def devices(self) -> Devices:
        return self.named._replace(config=self.config_path if self.config and not self.status else None)

    def run(self, use_devices: bool) -> Iterator[Finding]:
        yield from self._look_round()
        yield from self._model()
        tried = {"clock"}
        if use_devices:
            tried |= {"scanner", "reader", "glass"}
            yield from self._devices()
        if self.status:
            yield from running.check_troubles(self.status, tried)
            yield from running.check_keys(self.status, self.site)
        yield from devices.check_reader_setup(ROOT)
        if self.config:
            yield from self._door(self.config)
        elif self.site:
            yield from host.check_disk(self.site.folder.resolve(), ROOT)
        if self.site:
            yield from host.check_backups(known_backups(self.site))
        yield from host.check_clock(self.status.clock_trusted if self.status else Clock().trusted, ROOT)
        yield from host.check_power(ROOT)

    def _look_round(self) -> Iterator[Finding]:
        try:
            if door := running_daemon():
                with door:
                    self.status = door.ask(Status(), DoorStatus)
            is_door, silence = False, failed("daemon", "it is not running", NOT_RUNNING)
        except DigitgateError as error:
            silence = failed("daemon", str(error), f"if it is frozen, {running.RESTART}")
            is_door = True
        if not (is_door or self.status or self.config_path != DEFAULT_CONFIG or is_configured()):
            yield skipped("door", "none is set up here ('sudo digitgate site setup'), so this is checked as a desk")
        else:
            try:
                self.config = load_config(self.config_path)
                yield ok("config", str(self.config_path))
            except DigitgateError as error:
                yield failed("config", str(error), "correct it, or write a new one with 'sudo digitgate site setup'")
            yield from running.check_daemon(self.status, self.config) if self.status else [silence]
        try:
            self.site = site_at_hand()
        except DigitgateError as error:
            yield failed("site", str(error), "see docs/troubleshooting.md")

    def _model(self) -> Iterator[Finding]:
        try:
            model = self._active_model()
            seconds = vetting.self_test(model)
        except DigitgateError as error:
            yield failed("model", str(error), "where the site is, run 'digitgate model rollback'")
            return
        self.model = model
        libraries = ", ".join(f"{name} {version(name)}" for name in ("numpy", "ai-edge-litert"))
        yield ok("model", f"{model.name} passed its self-test, {seconds * 1000:.0f} ms a scan ({libraries})")
        if not vetting.is_proven(model):
            fix = "to show 1 in 10,000 on your own scanner, see 'digitgate model collect --help'"
            yield warning("model", vetting.what_was_shown(model), fix)

    def _active_model(self) -> Model:
        if self.status and self.status.serial and (door := running_daemon()):
            with door:
                return Model.from_bytes(door.ask(ActiveModel(), bytes, LOAD_TIME), "the door's model")
        return self.site.models.load() if self.site else Model.load()

    def _devices(self) -> Iterator[Finding]:
        with ExitStack() as closing:
            try:
                station = closing.enter_context(open_station(self.devices, LOAN))
            except DigitgateError as error:
                yield failed("devices", f"the scanner and reader were not tried: {error}", "run this again after that")
                return
            found = [*devices.check_scan(station, self.model, self.config), *devices.check_reader(station)]
        yield from found  # only now, or a pager that holds up the output would keep the door's devices

    def _door(self, config: Config) -> Iterator[Finding]:
        yield from devices.check_names(config)
        if not self.status:
            yield from devices.check_chip(config)
        if config.pins.strike:
            yield from relay.check_boot_level(config.pins.strike, ROOT)
        yield from running.check_modes(config)
        yield from relay.check_service(ROOT)
        yield from host.check_permissions(config, self.config_path)
        yield from host.check_journal(ROOT)
        yield from host.check_disk(Path(config.paths.state), ROOT)
