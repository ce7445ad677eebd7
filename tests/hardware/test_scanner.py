"""What holds for any scanner, run on the real libsane and on the virtual one alike."""

from pathlib import Path

import numpy as np
import psutil
import pytest
from msgspec.structs import replace

from digitgate.hardware import patience
from digitgate.hardware.child import DeviceError
from digitgate.hardware.scanner import ScannerProcess
from digitgate.hardware.settings import ScannerSettings
from digitgate_sim.faults import Fault
from digitgate_sim.scanner import VirtualScanner
from tests.testbed.sane import SaneScanner
from tests.testbed.waiting import wait_for

SHAPE = (300, 450)
FIRST, SECOND = np.random.default_rng(1).integers(0, 256, (2, *SHAPE), np.uint8)


@pytest.fixture(params=["sane", "virtual"])
def glass(request, use):
    with use(SaneScanner(SHAPE)) if request.param == "sane" else VirtualScanner() as glass:
        glass.lay(FIRST)
        yield glass


def scanner_on(glass, **changes):
    settings = getattr(glass, "settings", ScannerSettings())
    return ScannerProcess(replace(settings, **changes), getattr(glass, "command", None))


@pytest.fixture
def scanner(glass):
    with scanner_on(glass) as scanner:
        yield scanner


def shows(scan, image):
    return scan.dtype == np.uint8 and np.array_equal(scan[1:], image[1:])


def test_scans_come_in_order_and_a_later_one_leaves_an_earlier_one_alone(glass, scanner):
    glass.lay(FIRST, SECOND)
    scans = [scanner.scan() for _ in range(3)]
    assert [shows(*pair) for pair in zip(scans, [FIRST, SECOND, SECOND], strict=True)] == [True] * 3
    assert not scans[0].flags.owndata
    assert glass.scans == 3


def test_a_scan_shows_what_lies_on_the_glass_when_it_is_asked_for(glass, scanner):
    for image in [FIRST, SECOND] * 3:
        glass.lay(image)
        assert shows(scanner.scan(), image)
    assert glass.scans_started == 6


def test_the_same_bytes_come_twice_only_from_a_frozen_scanner(glass, scanner):
    assert len({scanner.scan().tobytes() for _ in range(4)}) == 4
    glass.fail(Fault.FROZEN)
    glass.lay(SECOND)
    assert np.array_equal(scanner.scan(), scanner.scan())


@pytest.mark.parametrize("fault", [Fault.JAM, Fault.VANISH, Fault.HALF_IMAGE])
def test_a_fault_is_an_error_and_the_scanner_comes_back(glass, scanner, fault):
    scanner.open()
    glass.fail(fault)
    for _ in range(2):
        with pytest.raises(DeviceError, match="scanner"):
            scanner.scan()
    glass.mend()
    assert shows(scanner.scan(), FIRST)


def test_a_hung_driver_is_killed_at_its_deadline(glass):
    with scanner_on(glass, timeout=0.3) as scanner:
        before = set(psutil.Process().children())
        scanner.open()
        [child] = set(psutil.Process().children()) - before
        glass.fail(Fault.HANG)
        with pytest.raises(DeviceError, match=r"did not answer within 0\.3 s"):
            scanner.scan()
        wait_for(lambda: not child.is_running() or child.status() == psutil.STATUS_ZOMBIE)


def test_a_scanner_whose_pace_is_known_is_given_up_long_before_its_timeout(glass, monkeypatch):
    with scanner_on(glass, timeout=120) as scanner:
        scanner.scan()
        monkeypatch.setattr(patience, "STALL", 0.1)
        glass.fail(Fault.HANG)
        with pytest.raises(DeviceError, match=r"did not answer within \d\d?(\.\d)? s"):
            scanner.scan()


def test_a_scanner_that_has_only_become_slower_is_heard_out_in_the_end():
    pace = patience.Patience(20)
    assert pace.seconds == 20
    pace.answered(1)
    waits = []
    for _ in range(patience.RELEARN - 1):
        waits.append(pace.seconds)
        pace.ran_out()
    assert (set(waits), pace.seconds) == ({1 + patience.STALL}, 20)
    for silence in (12, 1):
        pace.answered(silence)
    assert pace.seconds == 12 + patience.STALL


def test_closing_ends_a_scan_in_another_thread(glass, in_background):
    with scanner_on(glass, timeout=120) as scanner:
        glass.carriage = 100
        scan = in_background(scanner.scan)
        wait_for(lambda: glass.scans_started)
        scanner.close()
        assert isinstance(scan.exception(30), DeviceError)
        glass.carriage = 0
        assert shows(scanner.scan(), FIRST)


def test_one_child_serves_many_scans_and_keeps_no_descriptors(scanner):
    before = set(psutil.Process().children())
    scanner.scan()
    [child] = set(psutil.Process().children()) - before

    def scans_held():
        return sum("memfd:scan" in path for path in descriptors(psutil.Process()) + descriptors(child))

    at_first = child.num_fds()
    for _ in range(8):
        scanner.scan()
    assert child.num_fds() < at_first + 8
    wait_for(lambda: scans_held() == 0)


def descriptors(process):
    return [str(path.resolve()) for path in Path(f"/proc/{process.pid}/fd").iterdir()]
