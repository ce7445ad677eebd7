"""A Debian machine with systemd as PID 1. It lives in memory, has no network, and leaves nothing behind."""

import platform
import subprocess
import tempfile
from pathlib import Path

import psutil

from tests.testbed.roots import (
    AS_ROOT,
    CHECKOUT,
    COMPILED,
    CONSTRAINTS,
    cached,
    door_requirements,
    mmdebstrap,
    pip,
    wheels_for,
)
from tests.testbed.waiting import wait_for

LEFT_TO_INSTALL = ["pcscd", "libccid", "gpiod"]  # only downloaded, so that the installer has some work for apt
BUILD_TOOLS = ["hatchling", "setuptools", "wheel", "swig"]
IN_MEMORY = ["unshare", "-m", "sh", "-c", 'mount -t tmpfs none "$0" && TMPDIR=$0 exec "$@"']  # dpkg syncs a lot


def root_file_system():
    needed = [name for name in (CHECKOUT / "systemd/packages").read_text().split() if name not in LEFT_TO_INSTALL]
    options = [
        "--variant=apt",
        f"--include=systemd,systemd-sysv,sane-airscan,{','.join(needed)}",
        "--dpkgopt=path-exclude=/usr/share/doc/*",
        "--dpkgopt=force-unsafe-io",
        "--skip=cleanup/apt",
        f'--customize-hook=chroot "$1" apt-get clean && APT_CONFIG=$MMDEBSTRAP_APT_CONFIG'
        f" apt-get -qq install --download-only {' '.join(LEFT_TO_INSTALL)}",
    ]

    def make(folder):
        with (folder / "root.tar").open("wb") as tarball, tempfile.TemporaryDirectory() as scratch:
            subprocess.run([*AS_ROOT, *IN_MEMORY, scratch, *mmdebstrap("-", *options)], stdout=tarball, check=True)

    return cached("appliance", options, make) / "root.tar"


def wheelhouse():
    def make(folder):
        pip("download", "-d", folder, *wheels_for(platform.machine()), *door_requirements(), *BUILD_TOOLS)
        pip("download", "-d", folder, "--no-deps", *COMPILED)

    return cached("wheels", [CONSTRAINTS.read_text(), door_requirements(), BUILD_TOOLS], make)


class Container:
    """`shared` maps folders in the container to those of this machine."""

    def __init__(self, tarball, shared):
        self._temporary = tempfile.TemporaryDirectory(prefix="container-")
        root, self._console = Path(self._temporary.name, "root"), Path(self._temporary.name, "console")
        root.mkdir()
        binds = [f"--bind={outside}:{inside}" for inside, outside in shared.items()]
        with self._console.open("w") as console:
            command = [*AS_ROOT, Path(__file__).with_name("boot"), tarball, root, *binds]
            self._boot = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=console)
        self._outer = psutil.Process(int(self._boot.stdout.readline()))
        self._wait_for_boot()

    def reboot(self):
        init = psutil.Process(self._pid)
        self.attempt("systemctl reboot")
        wait_for(lambda: not init.is_running(), "shutdown")
        self._wait_for_boot()

    def _wait_for_boot(self):
        def find():
            assert self._outer.status() != psutil.STATUS_ZOMBIE, self._console.read_text()
            return next((inner.pid for inner in self._outer.children(recursive=True) if is_systemd(inner)), None)

        self._pid = wait_for(find, "systemd", 200, pause=0.1)
        state = "systemctl is-system-running --wait"
        wait_for(lambda: self.attempt(state).stdout.strip() in ("running", "degraded"), "boot", pause=0.1)

    def attempt(self, script, input=b""):
        """Run a shell script as root."""
        enter = [*AS_ROOT, "nsenter", "-t", str(self._pid), "-a", "env", "-i", "HOME=/root", "LANG=C.UTF-8"]
        done = subprocess.run([*enter, "sh", "-lec", script], input=input, capture_output=True)
        done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
        return done

    def run(self, script, input=b""):
        done = self.attempt(script, input)
        journal = done.returncode and self.attempt("journalctl -n 40").stdout
        assert done.returncode == 0, f"{script}\n{done.stdout}\n{done.stderr}\n{journal}"
        return done.stdout.strip()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._boot.communicate()
        self._temporary.cleanup()


def is_systemd(process):
    try:
        return process.name() == "systemd"
    except psutil.NoSuchProcess:
        return False
