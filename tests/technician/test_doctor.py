import json
import os
import subprocess
import sys
from datetime import UTC, datetime
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from digitgate.hardware.pcsc_driver import CAUSES
from digitgate.hardware.settings import StrikePin
from digitgate_admin.checks import devices, examination, host, relay
from digitgate_admin.checks.fixes import fix_for
from digitgate_admin.cli.device_options import Devices
from digitgate_admin.site.backups import Backup, known_backups
from digitgate_admin.station.devices import open_station
from digitgate_sim.faults import Fault
from digitgate_sim.hands import empty_glass
from tests.system.hands import hand
from tests.system.rig import FIRE

HEALTHY_PI = {
    "etc/machine-id": "abc\n",
    "run/systemd/journal/socket": "",
    "var/log/journal/abc/system.journal": "",
    "proc/device-tree/model": "Raspberry Pi 4 Model B\0",
    "proc/self/mounts": "/dev/root / ext4 rw 0 0\ntmpfs /run tmpfs rw 0 0\n",
    "sys/class/rtc/rtc0/since_epoch": "1800000000\n",
    "sys/class/hwmon/hwmon1/name": "rpi_volt\n",
    "sys/class/hwmon/hwmon1/in0_lcrit_alarm": "0\n",
    "sys/module/pinctrl_bcm2835/parameters/persist_gpio_outputs": "N\n",
}
UNIT = {
    "LoadState": "loaded",
    "UnitFileState": "enabled",
    "ExecStopPost": "{ path=/opt/digitgated ; argv[]=/opt/digitgated --config /etc/door.toml --lock ; pid=0 }",
    "WatchdogUSec": "5s",
    "Restart": "always",
    "LimitCORE": "0",
    "MemorySwapMax": "0",
}


def put(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


@pytest.fixture(autouse=True)
def root(tmp_path, monkeypatch):
    put(tmp_path / "root", HEALTHY_PI)
    monkeypatch.setattr(examination, "ROOT", tmp_path / "root")
    return tmp_path / "root"


@pytest.fixture
def doctor(run):
    def doctor(options="", status=None):
        report = json.loads(run(f"doctor --json {options}", status).stdout)
        findings = [SimpleNamespace(**finding) for finding in report["findings"]]
        assert all(finding.fix for finding in findings if finding.verdict in ("failed", "warning"))
        return findings

    return doctor


def only(findings, check, verdict):
    [found] = [finding for finding in findings if (finding.check, finding.verdict) == (check, verdict)]
    return found


def test_a_sound_door_passes_every_check_and_goes_back_to_service(doctor, run, door):
    door.glass.carriage = 0.1
    findings = doctor(status=0)
    passed = {finding.check for finding in findings if finding.verdict == "ok"}
    assert passed >= {"config", "daemon", "scanner", "glass", "reader", "pins", "relay", "permissions"}
    assert passed >= {"clock", "journal", "disk", "power", "keys", "roster", "model"}
    assert only(findings, "scanner", "ok").measured["seconds"] >= 0.1
    door.wait_for("changed", "returned")
    assert door.pulses == 0
    assert "Failed: 0." in run("doctor --no-scan").stdout


def test_backups_that_have_stopped_are_noticed(doctor, run, site):
    assert "none" in only(doctor("--no-scan"), "backup", "warning").found
    path = run("site backup").stdout.strip()
    assert path in only(doctor("--no-scan"), "backup", "ok").found
    site.db.put("backups", [Backup(path, known_backups(site)[0].time - 3 * 86400)])
    assert "3 days old" in only(doctor("--no-scan"), "backup", "warning").found


def test_faulty_devices_are_named_with_their_fix(doctor, door):
    door.glass.fail(Fault.FROZEN)
    door.pad.fail(Fault.VANISH)
    findings = doctor(status=1)
    assert "frozen" in only(findings, "scanner", "failed").found
    assert "pcsc_scan" in only(findings, "reader", "failed").fix
    assert only(doctor("--no-scan", 1), "reader", "failed")


def test_a_slow_scanner_a_wrong_resolution_and_dirty_glass_are_noticed(doctor, start_door, monkeypatch):
    door = start_door(scanner={"dpi": 300, "window": {"width": 150, "height": 160}, "match": "libusb:001:004"})
    smudged = empty_glass()
    smudged[300:420:2, 300:420] += 60
    door.glass.lay(smudged)
    monkeypatch.setattr(devices, "SLOW_SCAN", 0)
    findings = doctor()
    warnings = " ".join(finding.found for finding in findings if finding.check == "scanner")
    assert "at 150 dpi, not the 300" in warnings
    assert "must keep still" in warnings
    assert "changes when it is replugged" in warnings
    assert only(findings, "glass", "warning")


def test_a_door_that_is_behind_open_or_on_a_doubtful_clock_fails(doctor, site, start_door):
    door = start_door(modes=["card", "fingers"])
    with site.change():
        site.db.put("keyring", site.keyring.raised(2, 1), site.db.stamp())
    door.state.chmod(0o755)
    door.set_input(FIRE, True)
    door.set_clock(datetime(2001, 1, 1, tzinfo=UTC), vouched_for=False)
    findings = doctor("--no-scan", 1)
    assert {f.check for f in findings if f.verdict == "failed"} == {"keys", "roster", "permissions", "fire", "clock"}
    assert only(findings, "permissions", "failed").fix == f"sudo chmod go= {door.state}"
    assert only(findings, "modes", "warning")


def test_a_door_with_no_keys_is_told_to_join_a_site(doctor, door):
    (door.credentials / "door.keys").unlink()
    door.restart()
    assert "site door add" in only(doctor(status=1), "keys", "failed").fix


def test_it_leaves_devices_with_the_technician_who_has_them(doctor, door):
    with open_station(Devices()) as station:
        assert only(doctor(status=1), "devices", "failed")
        station.scan()


def test_with_the_daemon_down_the_devices_are_tried_directly(start_door, attach):
    door = start_door(real=True)
    door.stop()
    door.configure({"pins": {"chip": "pinctrl-other"}})
    levels = door.history(17)
    script = "import pathlib, sys; from digitgate_admin import main; from digitgate_admin.checks import examination\n"
    script += "examination.ROOT = pathlib.Path(sys.argv.pop(1)); main.main()"
    command = [sys.executable, "-c", script, door.folder / "root", "doctor", "--json"]
    report = json.loads(subprocess.run(command, capture_output=True).stdout)
    findings = [SimpleNamespace(**finding) for finding in report["findings"]]
    assert "systemctl start" in only(findings, "daemon", "failed").fix
    assert only(findings, "scanner", "ok")
    assert only(findings, "reader", "ok")
    assert "found: pinctrl-bcm2711" in only(findings, "pins", "failed").found
    assert door.history(17) == levels


def test_a_wrong_config_and_broken_libraries_are_findings_not_crashes(doctor, tmp_path, monkeypatch):
    (tmp_path / "door.toml").write_text('name = "front"\n[pins]\ngrene = 1\n')
    assert "is it green?" in only(doctor("--no-scan", 1), "config", "failed").found
    monkeypatch.setitem(sys.modules, "digitgate_admin.checks.examination", None)
    assert only(doctor(status=1), "libraries", "failed")


def test_commissioning_shows_each_margin(doctor, door):
    door.glass.lay(empty_glass(), empty_glass(), hand(1, 0), hand(1, 1), hand(2, 0), hand(2, 1))
    findings = doctor("--commission --people 2", 0)
    assert all(only(findings, who, "ok").measured["margin"] > 0 for who in ("person 1", "person 2", "strangers"))


def test_commissioning_fails_on_a_refused_holder_or_an_admitted_stranger(doctor, door):
    door.glass.lay(hand(1, 0), hand(2, 1), hand(2, 0), hand(2, 2))
    findings = doctor("--no-scan --commission --people 2", 1)
    assert only(findings, "person 1", "failed").measured["margin"] < 0
    assert only(findings, "strangers", "failed").found == "person 1 would get in as person 2"


def strike_on(pin, level):
    return lambda root: relay.check_boot_level(StrikePin(pin, level), root)


@pytest.mark.parametrize(
    ("check", "files", "verdict", "words"),
    [
        (host.check_journal, {"run/log/journal/abc/system.journal": ""}, "failed", "Storage=persistent"),
        (host.check_journal, {"proc/self/mounts": "log2ram /var/log tmpfs rw 0 0"}, "failed", "on the disk"),
        (
            lambda root: host.check_disk(Path("/var/lib/x"), root),
            {"proc/self/mounts": "o / overlay rw"},
            "failed",
            "raspi",
        ),
        (lambda root: host.check_clock(True, root), {"sys/class/rtc/rtc0/since_epoch": ""}, "warning", "clock chip"),
        (host.check_power, {"sys/class/hwmon/hwmon1/in0_lcrit_alarm": "1"}, "failed", "supply"),
        (devices.check_reader_setup, {"etc/reader.conf.d/v": "LIBPATH /lib/libifdvpcd.so"}, "failed", "purge"),
        (devices.check_reader_setup, {"sys/module/pn533_usb/refcnt": "0"}, "warning", "blacklist"),
        (strike_on(17, "high"), {"boot/firmware/config.txt": "gpio=4,16-18=op,dh\n"}, "failed", "gpio=17=op,dl"),
        (strike_on(17, "high"), {"sys/module/pinctrl_rp1/parameters/persist_gpio_outputs": "Y"}, "warning", "strict_"),
    ],
)
def test_each_fault_of_the_machine_is_seen_only_when_it_is_there(root, check, files, verdict, words):
    assert {finding.verdict for finding in check(root)} <= {"ok"}
    put(root, files)
    assert [finding.verdict for finding in check(root) if words in finding.fix] == [verdict]


@pytest.mark.parametrize(
    ("pin", "level", "verdict"), [(17, "high", "ok"), (17, "low", "warning"), (8, "high", "warning"), (8, "low", "ok")]
)
def test_a_relay_that_the_boards_own_pull_would_work_is_noticed(root, pin, level, verdict):
    assert [finding.verdict for finding in strike_on(pin, level)(root)] == [verdict]


@given(st.text("gpio=0123456789,-dhl#\n "))
def test_the_last_boot_line_for_a_pin_counts_whatever_comes_before(before):
    assert relay.boot_drive(f"{before}\ngpio=17=op,dl\n#gpio=17=op,dh\ngpio=170=op,dh", 17) == "dl"


@pytest.mark.parametrize(
    ("free", "flags", "verdict"), [(1e9, 0, "ok"), (1e8, 0, "warning"), (0, 0, "failed"), (1e9, os.ST_RDONLY, "failed")]
)
def test_a_disk_that_is_filling_or_read_only_is_noticed(root, monkeypatch, free, flags, verdict):
    monkeypatch.setattr(os, "statvfs", lambda _: SimpleNamespace(f_bavail=free, f_frsize=1, f_flag=flags))
    assert [finding.verdict for finding in host.check_disk(root, root)] == [verdict]


@pytest.mark.parametrize(
    "change",
    [
        {},
        {"ExecStopPost": ""},
        {"WatchdogUSec": "0"},
        {"Restart": "no"},
        {"UnitFileState": ""},
        {"LoadState": "masked"},
    ],
)
def test_a_unit_that_has_lost_a_guard_fails(change):
    shown = "\n".join(f"{name}={value}" for name, value in (UNIT | change).items())
    assert [finding.verdict for finding in relay.judge_unit(shown)] == ["failed" if change else "ok"]


def test_a_refusal_by_polkit_names_the_rule_that_ships():
    manifest = (Path(__file__).parents[2] / "systemd/manifest").read_text()
    [rule] = [word for word in manifest.split() if word.startswith("/etc/polkit")]
    assert rule in fix_for("reader", CAUSES[0x8010006A])
