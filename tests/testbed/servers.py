"""Where `tests/testbed/prepare` has put the servers that only tests run."""

import os
from pathlib import Path

TESTBED = Path(__file__).parents[2] / ".testbed"
ROOT = TESTBED / "servers"
MOSQUITTO = ROOT / "usr/sbin/mosquitto"
SSHD = Path(__file__).with_name("sshd")
PCSCD = ROOT / "usr/sbin/pcscd"


def server_env():
    """The environment in which the servers find their libraries."""
    assert (ROOT / "unpacked").exists(), "run tests/testbed/prepare first"
    libraries = [*ROOT.glob("usr/lib/*-linux-gnu"), *ROOT.glob("lib/*-linux-gnu"), ROOT / "usr/lib"]
    return {**os.environ, "LD_LIBRARY_PATH": ":".join(map(str, libraries))}
