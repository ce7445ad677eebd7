"""A door on a systemd machine, put there by the real installer, with the testbed's devices shared into it."""

import json
import subprocess
import tempfile
from contextlib import ExitStack
from pathlib import Path

from digitgate_sim.hands import draw_hand
from digitgate_sim.site import PracticeSite
from tests.testbed.container import Container, root_file_system, wheelhouse
from tests.testbed.gpio import Board
from tests.testbed.pcsc import PcscReader
from tests.testbed.roots import CHECKOUT
from tests.testbed.sane import SaneScanner
from tests.testbed.waiting import wait_for

STRIKE, EXIT_BUTTON = 17, 5
LOCKED, UNLOCKED = 1, 0  # an active-low relay, the kind that a careless start clicks
CONFIG = "/etc/digitgate/door.toml"
SOURCES = "pyproject.toml constraints.txt README.md device provisioning calibration systemd docs tests/testbed/standin"
DEVICES = (
    "PYTHONPATH=/src/tests/testbed/standin GPIO_STANDIN=/testbed/gpio PCSCLITE_CSOCK_NAME=/testbed/pcsc/pcscd.comm"
)
SET_UP = """
useradd -m tech
useradd -m visitor
printf '[global]\\nno-index = true\\nfind-links = /testbed/wheels\\n' >/etc/pip.conf
sed 's|^socket_dir.*|socket_dir = /testbed/sane|' /testbed/sane/airscan.conf >/etc/sane.d/airscan.conf
echo "127.0.1.1 $(uname -n)" >>/etc/hosts
"""
DROP_IN = f"[Service]\nEnvironment={DEVICES}\nReadWritePaths=/testbed/gpio\n"
WIRE_UP = f"""
sed -i -e 's/^backend = .*/backend = "airscan"/' -e 's/^# match = "PICC"/match = "00 00"/' \\
    -e 's/^# exit_button/exit_button/' -e 's/^# settle = .*/settle = 0/' -e 's/^# unlock = .*/unlock = 0.3/' {CONFIG}
"""
APPLY = """import sys
from digitgate.runtime.protocol import Apply
from digitgate_admin.control import DoorConnection
DoorConnection.local().tell(Apply(sys.stdin.buffer.read()), 60)"""


class Appliance:
    def __init__(self, stack: ExitStack):
        self.board, self.glass, self.pad = (stack.enter_context(kind()) for kind in (Board, SaneScanner, PcscReader))
        drop_ins = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        devices = {
            "/run/systemd/system/digitgated.service.d": drop_ins,
            "/testbed/gpio": self.board.folder,
            "/testbed/sane": self.glass.folder,
            "/testbed/pcsc": self.pad.folder,
        }
        subprocess.run(["chmod", "-R", "a+rwX", *devices.values()], check=True)
        (drop_ins / "testbed.conf").write_text(DROP_IN)
        machine = stack.enter_context(Container(root_file_system(), {"/testbed/wheels": wheelhouse(), **devices}))
        self.run, self.attempt, self.reboot = machine.run, machine.attempt, machine.reboot
        sources = subprocess.check_output(["tar", "-c", "--exclude=__pycache__", *SOURCES.split()], cwd=CHECKOUT)
        self.run("mkdir /src; tar -xC /src; chmod -R a+rX /src", sources)
        self.run(SET_UP)
        self.site = PracticeSite()
        self.member = self.site.enrol([draw_hand(1, 0), draw_hand(1, 1)])

    def install(self, options=""):
        """As `sudo` would run it for tech, who is given no other right to sudo."""
        return self.attempt(f"umask 077; SUDO_USER=tech /src/systemd/install {options}")

    def commission(self):
        self.run(WIRE_UP)
        assert self.give("door.keys", self.site.keys.for_door("front").to_bytes()).returncode == 0
        self.run(f"runuser -u tech -- /opt/digitgate/current/bin/python -c '{APPLY}'", self.site.update())

    def give(self, name, content=b"", user="tech"):
        return self.attempt(f"runuser -u {user} -- sudo -n /usr/local/sbin/digitgate-credential {name}", content)

    def status(self):
        return json.loads(self.attempt("runuser -u tech -- digitgate door status --json").stdout or "{}")

    def service(self, name):
        return self.run(f"systemctl show -P {name} digitgated")

    def journal(self, *matches):
        return [json.loads(line) for line in self.run(f"journalctl -o json {' '.join(matches)}").splitlines()]

    def wait_until_ready(self):
        wait_for(
            lambda: (status := self.status()).get("ready") and not status["faults"], "a door with no fault", pause=0.2
        )

    def enter(self, person=1):
        """Present the holder's card with somebody's hand. Returns whether the relay pulsed."""
        self.wait_until_ready()
        decisions = ("OUTCOME=granted", "OUTCOME=denied")
        changes, decided = len(self.board.history(STRIKE)), len(self.journal(*decisions))
        self.glass.lay(draw_hand(person, 2))
        self.pad.present(self.member.card)
        wait_for(lambda: len(self.journal(*decisions)) > decided, "a decision", pause=0.1)
        self.pad.remove()
        self.glass.clear()
        self.wait_for_level(LOCKED)
        return len(self.board.history(STRIKE)) > changes

    def wait_for_level(self, level):
        wait_for(lambda: self.board.level(STRIKE) == level, f"level {level} on the relay")
