"""A fleet for the benchmarks to measure: a site, a real Mosquitto, and the collector in a process of its own."""

import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

import psutil

from digitgate.errors import DigitgateError
from digitgate_admin.fleet.broker import write_broker_files
from digitgate_admin.fleet.membership import Broker, admit, new_member, set_broker
from digitgate_admin.site import Site
from digitgate_admin.site.delivery import deliver
from digitgate_sim.broker import LOOPBACK, LoopbackBroker, free_port

UNPACKED = Path(".testbed/servers").absolute()  # by `make testbed`


class PracticeFleet(ExitStack):
    """Join the doors, then `start`."""

    def __init__(self) -> None:
        super().__init__()
        self.folder, self.port = Path(self.enter_context(tempfile.TemporaryDirectory())), free_port()
        self.site = self.enter_context(Site.create(self.folder / "site", "practice", cost=1))
        self.locked = self.enter_context(Site(self.site.folder))
        set_broker(self.site, Broker(LOOPBACK, self.port, LOOPBACK))

    def join(self, name: str, folder: Path) -> None:
        member, pem = new_member(self.site, name)
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "fleet.pem").write_bytes(pem)
        admit(self.site, member)

    def start(self) -> None:
        program = shutil.which("mosquitto", path=f"{UNPACKED}/usr/sbin:/usr/sbin")
        if program is None:
            raise DigitgateError("this benchmark needs Mosquitto: run 'make testbed'")
        env = {**os.environ, "LD_LIBRARY_PATH": ":".join(map(str, UNPACKED.glob("**/lib/*-linux-gnu")))}
        write_broker_files(self.site, self.folder / "mosquitto")
        broker = self.enter_context(LoopbackBroker(Path(program), self.folder / "mosquitto", env))
        command = Path(sys.executable).with_name("digitgate"), "fleet", "collect", "--site", self.site.folder
        collector = self.enter_context(subprocess.Popen(command, stderr=subprocess.PIPE))
        self.callback(collector.terminate)
        assert collector.stderr
        collector.stderr.readline()
        self.broker_process, self.collector_process = psutil.Process(broker.process.pid), psutil.Process(collector.pid)


def deliver_to_all(site: Site) -> None:
    for receipt in deliver(site):
        if receipt.problem:
            raise DigitgateError(f"door {receipt.door} did not confirm: {receipt.problem}")
