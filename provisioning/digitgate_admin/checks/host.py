"""The machine under the daemon. `root` is where its file system starts."""

import os
import stat
import time
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from digitgate.config import Config
from digitgate_admin.checks.findings import Finding, failed, ok, skipped, warning
from digitgate_admin.site.backups import Backup

LOW_SPACE, NO_SPACE = 500e6, 20e6  # bytes: a whole roster is built beside the old one
STALE_BACKUP = 48  # hours
FORGETFUL = {"tmpfs", "ramfs", "overlay"}


def read(path: Path) -> str:
    """Empty where the machine has no such file, or keeps it from this user."""
    try:
        return path.read_text(errors="replace").strip()
    except OSError:
        return ""


def is_there(path: Path) -> bool:
    return os.access(path, os.F_OK)


def check_clock(trusted: bool, root: Path) -> Iterator[Finding]:
    now = f"{datetime.fromtimestamp(time.time(), UTC):%Y-%m-%d %H:%M} UTC"
    if not trusted:
        found = f"nothing vouches for the time ({now}), so hours and validity dates admit nobody"
        fix = "run 'sudo timedatectl set-ntp true'; with no network, fit a clock chip and run 'sudo hwclock --systohc'"
        yield failed("clock", found, fix)
    elif not any(read(chip) for chip in root.glob("sys/class/rtc/*/since_epoch")):
        found = f"{now}, from the network alone: after a power cut it is untrusted until the network is back"
        yield warning("clock", found, "fit a clock chip, or replace its battery")
    else:
        yield ok("clock", f"{now}, with a clock chip")


def check_journal(root: Path) -> Iterator[Finding]:
    """Judged by where journald writes now, which no setting or drop-in can misreport."""
    machine = read(root / "etc/machine-id")
    if not is_there(root / "run/systemd/journal"):
        yield warning("journal", "journald is not running", "run the daemon as the service digitgated")
    elif is_there(root / "run/log/journal" / machine) or not is_there(root / "var/log/journal" / machine):
        fix = (
            "put Storage=persistent under [Journal] in /etc/systemd/journald.conf.d/zz-persistent.conf, then run "
            "'sudo systemctl restart systemd-journald && sudo journalctl --flush'"
        )
        yield failed("journal", "it is kept in memory, and is lost at each reboot", fix)
    elif (kind := file_system(Path("/var/log/journal"), root)) in FORGETFUL:
        yield failed("journal", f"/var/log is on {kind}, and is lost at a power cut", "keep /var/log on the disk")
    else:
        yield ok("journal", "it outlasts a reboot")


def check_disk(folder: Path, root: Path) -> Iterator[Finding]:
    space = os.statvfs(next(path for path in (folder, *folder.parents) if is_there(path)))
    free = space.f_bavail * space.f_frsize
    found = f"{free / 1e6:,.0f} MB free for {folder}"
    if (kind := file_system(folder, root)) in FORGETFUL:
        found = f"{folder} is on {kind}: a reboot would forget events, and bring back revoked cards"
        yield failed("disk", found, "keep it on the disk; on a Pi, turn off the overlay file system in raspi-config")
    elif space.f_flag & os.ST_RDONLY:
        yield failed("disk", f"{folder} is read-only", "look for disk errors in 'dmesg'; replace a worn SD card")
    elif free < LOW_SPACE:
        judge = failed if free < NO_SPACE else warning
        yield judge("disk", f"only {found}", "free some, as with 'sudo journalctl --vacuum-size=200M'")
    else:
        yield ok("disk", found)


def file_system(path: Path, root: Path) -> str:
    mounts = [line.split() for line in read(root / "proc/self/mounts").splitlines()]
    kinds = {Path(mount[1].replace(r"\040", " ")): mount[2] for mount in mounts}
    return next((kinds[folder] for folder in (path, *path.parents) if folder in kinds), "")


def check_backups(backups: list[Backup]) -> Iterator[Finding]:
    fix = "run 'digitgate site backup'; 'systemctl status digitgate-backup' says why the daily one was not made"
    if not backups:
        yield warning("backup", "the site has none", fix)
    elif (hours := (time.time() - backups[-1].time) / 3600) > STALE_BACKUP:
        yield warning("backup", f"the newest is {hours // 24:.0f} days old", fix)
    else:
        yield ok("backup", f"the newest is {backups[-1].path}")


def check_power(root: Path) -> Iterator[Finding]:
    for sensor in root.glob("sys/class/hwmon/*"):
        if read(sensor / "name") != "rpi_volt":
            continue
        if read(sensor / "in0_lcrit_alarm") == "1":
            fix = "use a stronger supply, and put the scanner on a powered USB hub"
            yield failed("power", "the board's voltage is too low, which drops USB devices and harms SD cards", fix)
        else:
            yield ok("power", "the board's voltage is high enough")


def check_permissions(config: Config, config_path: Path) -> Iterator[Finding]:
    rules = [
        (Path(config.paths.state), stat.S_IRWXG | stat.S_IRWXO, "go=", "others can reach the roster and the log"),
        (Path(config.paths.socket), stat.S_IWOTH, "o=", "any user can unlock the door"),
        (config.paths.credential("door.keys"), stat.S_IRWXO, "o=", "any user can read the door's keys"),
        (config_path, stat.S_IWOTH, "o-w", "any user can change the config"),
        (config_path.parent, stat.S_IWOTH, "o-w", "any user can replace the config"),
    ]
    modes = {}
    for path, *_ in rules:
        with suppress(OSError):
            modes[path] = path.stat().st_mode
    loose = [rule for rule in rules if modes.get(rule[0], 0) & rule[1]]
    for path, _, change, risk in loose:
        yield failed("permissions", f"{risk}: {path} is {stat.filemode(modes[path])}", f"sudo chmod {change} {path}")
    if Path(config.paths.state) not in modes:
        yield skipped("permissions", f"{config.paths.state} is not there yet, or is hidden from this user")
    elif not loose:
        yield ok("permissions", "the state, the socket and the config are closed to other users")
