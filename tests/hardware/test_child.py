import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from digitgate.hardware.child import DeviceError
from digitgate.hardware.scanner import ScannerProcess
from digitgate.hardware.settings import ScannerSettings
from digitgate_sim.scanner import VirtualScanner
from tests.testbed.waiting import wait_for

PARENT = """
from digitgate.hardware.reader import ReaderProcess, ReaderSettings
ReaderProcess(ReaderSettings(timeout=120), ["sh", "-c", "trap '' TERM HUP IO; sleep 200 & sleep 200"]).open()
"""


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_hung_driver_and_its_own_children_die_with_a_killed_parent():
    with subprocess.Popen([sys.executable, "-c", PARENT]) as parent:
        family = psutil.Process(parent.pid).children
        wait_for(lambda: sum(member.name() == "sleep" for member in family(recursive=True)) == 2)
        wait_for(lambda: psutil.Process(parent.pid).status() == psutil.STATUS_SLEEPING)
        descendants = family(recursive=True)
        parent.kill()
    wait_for(lambda: all(map(has_ended, descendants)), "the driver to die")


def test_a_driver_outlives_the_thread_that_started_it_and_is_not_told_where_the_keys_are(monkeypatch):
    monkeypatch.setenv("CREDENTIALS_DIRECTORY", "/run/credentials/digitgated.service")
    before = set(psutil.Process().children())
    with VirtualScanner() as glass, ScannerProcess(ScannerSettings(), glass.command) as scanner:
        with ThreadPoolExecutor() as thread:
            thread.submit(scanner.open).result()
        [child] = set(psutil.Process().children()) - before
        scanner.scan()
        assert "CREDENTIALS_DIRECTORY" not in child.environ()


@pytest.mark.parametrize(
    ("command", "problem"),
    [
        (["/nonexistent"], "cannot start the scanner's driver"),
        (["false"], "driver stopped"),
        (["sh", "-c", "echo nonsense >&0; sleep 200"], "driver stopped"),
    ],
)
def test_a_driver_that_fails_is_an_error_and_leaves_nothing_open(command, problem):
    descriptors, children = psutil.Process().num_fds(), set(psutil.Process().children())
    scanner = ScannerProcess(ScannerSettings(), command)
    for _ in range(10):
        with pytest.raises(DeviceError, match=problem):
            scanner.scan()
    assert psutil.Process().num_fds() <= descriptors
    assert set(psutil.Process().children()) <= children
