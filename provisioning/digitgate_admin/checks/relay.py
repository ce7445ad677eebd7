"""What holds the relay shut while the daemon is not there to: at boot, and after a crash."""

import re
import subprocess
from collections.abc import Iterator
from pathlib import Path

from digitgate.hardware.settings import StrikePin
from digitgate_admin.checks.findings import Finding, failed, ok, skipped, warning
from digitgate_admin.checks.host import is_there, read

LAST_PULLED_UP = 8  # a Raspberry Pi powers up with GPIO 0 to 8 pulled high, and the rest low
BOOT_CONFIG = "boot/firmware/config.txt"
UNIT = "digitgated.service"
GUARDS = {  # each property of the unit: what it must match, and what is at stake
    "ExecStopPost": (r".*--lock\b.*", "a crash while unlocked would leave the door open"),
    "WatchdogUSec": (r"[1-9].*|infinity", "a frozen daemon would never be restarted"),  # infinity until first started
    "Restart": ("always|on-failure", "the door would stay dead after a crash"),
    "LimitCORE": ("0", "a crash would write scans and keys to the disk"),
    "MemorySwapMax": ("0", "scans and keys could be swapped to the disk"),
}


def unlocks_at_power_on(strike: StrikePin) -> bool:
    return (strike.pin <= LAST_PULLED_UP) == (strike.unlocks_when == "high")


def safe_pins(strike: StrikePin) -> str:
    return "GPIO 17, 22 or 27" if strike.unlocks_when == "high" else "GPIO 5 or 6"


def is_raspberry_pi(root: Path) -> bool:
    return "Raspberry Pi" in read(root / "proc/device-tree/model")


def check_boot_level(strike: StrikePin, root: Path) -> Iterator[Finding]:
    if not is_raspberry_pi(root):
        yield skipped("relay", "this is no Raspberry Pi: power-cycle the board, and see that the relay does not click")
        return
    locking = "dl" if strike.unlocks_when == "high" else "dh"
    if boot_drive(read(root / BOOT_CONFIG), strike.pin) not in (None, locking):
        fix = f"end /{BOOT_CONFIG} with the line gpio={strike.pin}=op,{locking}, and reboot"
        yield failed("relay", f"the firmware drives pin {strike.pin} to the level that unlocks, at every boot", fix)
    elif unlocks_at_power_on(strike):
        fix = f"move the relay to {safe_pins(strike)}, or make sure that a resistor pulls it to the locked level"
        yield warning("relay", f"at power-on the board pulls pin {strike.pin} to the level that unlocks", fix)
    else:
        yield ok("relay", f"pin {strike.pin} rests at the locked level from power-on")
    if any(read(flag) == "Y" for flag in root.glob("sys/module/pinctrl_*/parameters/persist_gpio_outputs")):
        found = "the kernel keeps a pin driven after its program is killed, until systemd steps in"
        yield warning("relay", found, f"add the line dtparam=strict_gpiod to /{BOOT_CONFIG}, and reboot")


def boot_drive(boot_config: str, pin: int) -> str | None:
    """The last `dh` or `dl` that a `gpio=` line gives the pin."""
    drives = []
    for pins, settings in re.findall(r"^\s*gpio=([0-9,-]+)=([a-z0-9,]+)", boot_config, re.MULTILINE):
        spans = re.findall(r"([0-9]{1,3})(?:-([0-9]{1,3}))?", pins)
        if any(int(first) <= pin <= int(last or first) for first, last in spans):
            drives += [setting for setting in settings.split(",") if setting in ("dh", "dl")]
    return drives[-1] if drives else None


def check_service(root: Path) -> Iterator[Finding]:
    if not is_there(root / "run/systemd/system"):
        found = "systemd is not running, so nothing restarts the daemon or locks the door after a crash"
        yield warning("service", found, "on a real door, install as docs/install.md says")
        return
    try:
        shown = subprocess.run(["systemctl", "show", UNIT], capture_output=True, text=True, timeout=10, check=True)
    except (OSError, subprocess.SubprocessError) as error:
        yield failed("service", f"systemd does not answer: {error}", "see 'systemctl status'")
    else:
        yield from judge_unit(shown.stdout)


def judge_unit(shown: str) -> Iterator[Finding]:
    unit = dict(line.split("=", 1) for line in shown.splitlines() if "=" in line)
    if unit.get("LoadState") != "loaded":
        yield failed("service", f"{UNIT} is missing, masked or broken", "install as docs/install.md says")
        return
    fix = "take out the override that 'systemctl cat digitgated' shows, or install again"
    findings = [
        failed("service", f"{name} is not as shipped: {risk}", fix)
        for name, (pattern, risk) in GUARDS.items()
        if not re.fullmatch(pattern, unit.get(name, ""))
    ]
    if unit.get("UnitFileState") != "enabled":
        findings.append(failed("service", "it does not start at boot", "sudo systemctl enable --now digitgated"))
    yield from findings or [ok("service", "it starts at boot, is watched, and locks the door on any stop")]
