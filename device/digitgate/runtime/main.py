"""The `digitgated` command."""

import asyncio
import os
import resource
import signal
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from digitgate.config import DEFAULT_CONFIG, Config, load_config, load_pins
from digitgate.errors import DigitgateError
from digitgate.runtime.wiring import recall_wiring
from digitgate.vault import read_door_keys

if TYPE_CHECKING:
    from digitgate.runtime.devices import Devices


@click.command(context_settings={"help_option_names": ["-h", "--help"]})
@click.option("--config", "path", type=click.Path(path_type=Path), default=DEFAULT_CONFIG, show_default=True)
@click.option("--check", is_flag=True, help="Name every wrong or unknown setting, and exit.")
@click.option("--self-test", is_flag=True, help="Also load the keys, the store and the models, and exit.")
@click.option("--lock", is_flag=True, help="Drive the strike shut, and exit.")
@click.version_option(package_name="digitgate")
@click.pass_obj
def main(devices: "Devices | None", path: Path, check: bool, self_test: bool, lock: bool) -> None:
    """Run a door that opens for a card and four fingers."""
    try:
        if lock:
            _lock(path)
        elif check or self_test:
            config = load_config(path)
            _check_credentials(config)
            if self_test:
                _self_test(config)
            click.echo(f"{path}: {'the self-test passed' if self_test else 'every setting is right'}")
        else:
            asyncio.run(_run(path, devices))
    except DigitgateError as error:
        raise click.ClickException(str(error)) from error


async def _run(path: Path, devices: "Devices | None") -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    os.umask(0o077)
    # A door's arithmetic is small, and a pool of idle threads for it only costs memory and latency.
    for library in ("OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"):
        os.environ.setdefault(library, "1")
    from digitgate.runtime.daemon import Daemon
    from digitgate.runtime.devices import Devices

    sys.setswitchinterval(0.001)  # how long a busy thread can keep the loop from relocking
    daemon, loop = Daemon(path, devices or Devices()), asyncio.get_running_loop()
    loop.add_signal_handler(signal.SIGTERM, daemon.stop)
    loop.add_signal_handler(signal.SIGINT, daemon.stop)
    loop.add_signal_handler(signal.SIGHUP, daemon.reload)
    await daemon.run()


def _lock(path: Path) -> None:
    from digitgate.hardware.gpio import GpiodFactory
    from digitgate.hardware.pins import force_locked

    pins = recall_wiring() or load_pins(path)
    force_locked(pins, GpiodFactory(pins.chip))


def _check_credentials(config: Config) -> None:
    """A door that has none yet passes."""
    if (keys := config.paths.credential("door.keys")).exists():
        read_door_keys(keys)
    if (key := config.paths.credential("panel.key")).exists():
        from digitgate.hardware.panel.key import read_key

        read_key(key)
    if (certificate := config.paths.credential("fleet.pem")).exists():
        from digitgate.runtime.fleet.credential import Credential

        Credential.read(certificate)


def _self_test(config: Config) -> None:
    from digitgate.runtime.recogniser import Recogniser
    from digitgate.store import Store
    from digitgate.update import Activation

    key_file = config.paths.credential("door.keys")
    if key_file.exists():
        store = Store(config.paths.store, read_door_keys(key_file).store)
        Recogniser().prepare(store.head().activation, store.model_file)
    else:
        Recogniser().prepare(Activation(), lambda _: None)
