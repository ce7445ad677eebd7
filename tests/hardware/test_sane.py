"""The SANE driver against what the standard allows a backend to do, on libsane's own backends."""

import time
from pathlib import Path

import numpy as np
import psutil
import pytest
from msgspec.structs import replace

from digitgate.hardware.child import DeviceError
from digitgate.hardware.patience import Patience
from digitgate.hardware.sane_options import at_least
from digitgate.hardware.scanner import ScannerProcess, list_scanners
from digitgate.hardware.settings import ScannerSettings, Window
from tests.testbed.sane import SaneScanner

WINDOW = Window(width=40, height=30)
GRID = ScannerSettings(backend="test", match="test:0", dpi=100, window=WINDOW, options={"test-picture": "Grid"})
IMAGE = np.random.default_rng(2).integers(0, 256, (600, 450), np.uint8)


@pytest.fixture(autouse=True)
def only_test_backends(tmp_path, monkeypatch):
    (tmp_path / "dll.conf").write_text("pnm\n")
    (tmp_path / "dll.d").mkdir()
    (tmp_path / "dll.d/more").write_text("test\n")
    (tmp_path / "test.conf").write_text("number_of_devices 2\nresolution_min 1.0\nresolution_max 1200.0\n")
    monkeypatch.setenv("SANE_CONFIG_DIR", str(tmp_path))


def scan(settings, **options):
    with ScannerProcess(replace(settings, options=settings.options | options)) as scanner:
        return scanner.scan()


@pytest.mark.parametrize("mode", ["Gray", "Color"])
@pytest.mark.parametrize("depth", [8, 16])
@pytest.mark.parametrize("padding", [0, 7])
def test_colour_depth_and_padding_do_not_change_the_picture(mode, depth, padding):
    plain = scan(GRID)
    assert plain.shape == (118, 157)
    assert set(np.unique(plain)) == {0, 255}
    other = scan(GRID, mode=mode, depth=depth, **{"ppl-loss": padding})
    assert np.array_equal(other, plain[: 118 - bool(padding), : 157 - padding])


def test_a_scan_of_unknown_height_is_read_to_its_end():
    assert scan(replace(GRID, window=None), **{"hand-scanner": True}).shape == (669, 433)


def test_no_window_is_the_whole_glass_though_the_backend_starts_with_less():
    assert scan(replace(GRID, window=None)).shape == (787, 787)


def test_a_slow_carriage_is_not_taken_for_a_hang_while_its_lines_keep_coming(monkeypatch):
    silences = []
    monkeypatch.setattr(Patience, "answered", lambda _, silence: silences.append(silence))
    slow = {"read-limit": True, "read-limit-size": 1024, "read-delay": True, "read-delay-duration": 200_000}
    with ScannerProcess(replace(GRID, dpi=600, options=slow)) as scanner:
        scanner.open()
        began = time.monotonic()
        scanner.scan()
        assert silences[-1] < (time.monotonic() - began) / 2


def test_a_first_guess_at_the_size_is_not_trusted():
    assert np.array_equal(scan(GRID, **{"fuzzy-parameters": True}), scan(GRID))


@pytest.mark.parametrize(
    ("options", "problem"),
    [
        ({"depth": 1}, "1-bit gray frames"),
        ({"mode": "Color", "three-pass": True}, "8-bit red frames"),
        ({"mode": "Sepia"}, "'mode' takes one of 'Gray', 'Color'"),
        ({"ppl-loss": 500}, "'ppl-loss' takes 0 to 128"),
        ({"ppl-loss": "7"}, "'ppl-loss' takes 0 to 128"),
        ({"hand-scanner": "yes"}, "bool"),
        ({"enable-test-options": True, "int-constraint-array": 1}, "a table of numbers"),
        ({"enable-test-options": True, "string": "\N{EURO SIGN}"}, "Latin-1"),
        ({"enable-test-options": True, "string": "x" * 200}, r"up to \d+ Latin-1"),
        ({"lamp": True}, "no option 'lamp'"),
        ({"three-pass": True}, "no option 'three-pass' that can be set now"),
        ({"hand-scanner": True}, "cannot scan a part of its glass"),
    ],
)
def test_an_option_that_cannot_work_is_named(options, problem):
    with pytest.raises(DeviceError, match=problem):
        scan(GRID, **options)


@pytest.mark.parametrize(
    ("changes", "problem"),
    [
        ({"backend": ""}, r"set scanner\.backend"),
        ({"backend": "absent"}, "no absent scanner is connected"),
        ({"match": ""}, "more than one test scanner.*test:0.*test:1"),
        ({"match": "LiDE"}, "no test scanner fits"),
        ({"window": Window(width=100, height=100, left=150)}, "reaches 250 mm, but the glass ends at 200 mm"),
    ],
)
def test_a_wrong_setting_is_named(changes, problem):
    with pytest.raises(DeviceError, match=problem):
        scan(replace(GRID, **changes))


@pytest.fixture
def page(tmp_path):
    path = tmp_path / "page.pgm"
    path.write_bytes(b"P5\n450 600\n255\n" + IMAGE.tobytes())
    return path


def test_half_an_image_that_ends_without_an_error_is_an_error(page):
    settings = ScannerSettings(backend="pnm", match="pnm:0", options={"filename": str(page)})
    assert np.array_equal(scan(settings), IMAGE)
    page.write_bytes(page.read_bytes()[: IMAGE.size // 2])
    with pytest.raises(DeviceError, match="stopped after 299 lines"):
        scan(settings)


@pytest.mark.parametrize(
    ("status", "words"), [("jammed", "jammed"), ("cover_open", "cover is open"), ("io_error", "I/O")]
)
def test_a_status_is_given_in_words(page, status, words):
    settings = ScannerSettings(backend="pnm", match="pnm:0", options={"filename": str(page)})
    with pytest.raises(DeviceError, match=words):
        scan(settings, **{f"status-{status}".replace("_", ""): True})


def test_only_the_configured_backend_is_loaded():
    assert {found.backend for found in list_scanners()} == {"pnm", "test"}
    assert {found.backend for found in list_scanners("pnm")} == {"pnm"}
    before = set(psutil.Process().children())
    with ScannerProcess(GRID) as scanner:
        scanner.scan()
        [child] = set(psutil.Process().children()) - before
        loaded = Path(f"/proc/{child.pid}/maps").read_text()
    assert "libsane-test" in loaded
    assert not any(library in loaded for library in ("libsane-pnm", "numpy", "cryptography"))


def test_a_scanner_is_found_by_name_wherever_it_comes_in_the_list(use):
    for names in [("Front door", "Office"), ("Annexe", "Cellar", "Front door")]:
        with use(SaneScanner(names=names)) as glass, ScannerProcess(replace(glass.settings, match="FRONT")) as scanner:
            assert "Front door" in scanner.open()


def test_it_asks_for_grey_for_the_window_alone_and_for_the_lowest_resolution_that_will_do(use):
    with use(SaneScanner(IMAGE.shape, resolutions=(75, 300, 600))) as glass:
        glass.lay(IMAGE)
        picture = scan(replace(glass.settings, window=Window(left=25.4, top=50.8, width=25.4, height=38.1)))
    assert picture.shape == (450, 300)
    asked = [glass.job[key] for key in ("ColorMode", "XResolution", "XOffset", "YOffset")]
    assert asked == ["Grayscale8", "300", "300", "600"]


@pytest.mark.parametrize(
    ("offered", "chosen"),
    [
        ([600, 300, 75], 300),
        ([75, 100], 100),
        ((50, 1200, 75), 200),
        ((300, 600, 0), 300),
        ((25, 100, 1), 100),
        (None, 150),
    ],
)
def test_the_resolution_fits_any_kind_of_constraint(offered, chosen):
    assert at_least(150, offered) == chosen


def test_a_spare_page_of_an_earlier_job_is_never_taken_for_a_new_scan(use):
    with use(SaneScanner(IMAGE.shape)) as glass, ScannerProcess(glass.settings) as scanner:
        glass.pages_per_job = 3
        for image in (IMAGE, ~IMAGE, IMAGE):
            glass.lay(image)
            assert np.array_equal(scanner.scan()[1:], image[1:])
