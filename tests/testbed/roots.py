"""Debian root file systems and Python packages for them, fetched as this machine's apt and pip would, and cached."""

import fcntl
import hashlib
import os
import platform
import shutil
import subprocess
import sys
import tomllib

from packaging.requirements import Requirement

from tests.testbed.servers import TESTBED

CHECKOUT = TESTBED.parent
CONSTRAINTS = CHECKOUT / "constraints.txt"
PYTHONS = {"bookworm": "3.11.2", "trixie": "3.13.5"}
HOST_SUITE = platform.freedesktop_os_release().get("VERSION_CODENAME")
SUITE = os.environ.get("DIGITGATE_SUITE", HOST_SUITE if HOST_SUITE in PYTHONS else "bookworm")
COMPILED = ("pyscard", "python-sane")  # published as source only
AS_ROOT = [] if os.geteuid() == 0 else ["sudo", "-n", "--preserve-env=http_proxy,https_proxy"]


def output(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, f"{command}\n{done.stdout[-3000:]}\n{done.stderr[-3000:]}"
    return done.stdout


def cached(name, recipe, make):
    """The folder that `make` filled, made afresh only when the recipe changes."""
    folder = TESTBED / f"{name}-{SUITE}-{hashlib.sha256(repr(recipe).encode()).hexdigest()[:12]}"
    TESTBED.mkdir(exist_ok=True)
    with (TESTBED / f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not folder.exists():
            for stale in TESTBED.glob(f"{name}-{SUITE}-*"):
                shutil.rmtree(stale)
            draft = folder.with_suffix(".draft")
            draft.mkdir()
            make(draft)
            draft.rename(folder)
    return folder


def mmdebstrap(target, *options):
    """The command that builds a root from this machine's Debian mirror, through its proxy if it has one."""
    origin = ["Created-By: Packages", "Origin: Debian", "Label: Debian"]
    mirrors = output("apt-get", "indextargets", "--format", "$(REPO_URI)", *origin).split()[:1]
    settings = output("apt-config", "dump", "--no-empty", "Acquire::http", "Acquire::https").splitlines()
    return ["mmdebstrap", "--quiet", *(f"--aptopt={line}" for line in settings), *options, SUITE, target, *mirrors]


def door_requirements():
    project = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]
    extras = [name for extra in ("door", "fleet", "osdp") for name in project["optional-dependencies"][extra]]
    return [name for name in project["dependencies"] + extras if not name.startswith(COMPILED)]


def pip(verb, *arguments):
    """With the versions pinned for the root's Python: pip would judge the pins' markers by its own."""
    pins = [Requirement(line) for line in CONSTRAINTS.read_text().splitlines() if not line.startswith("#")]
    python = {"python_version": PYTHONS[SUITE].rpartition(".")[0]}
    chosen = [f"{pin.name}{pin.specifier}" for pin in pins if not pin.marker or pin.marker.evaluate(python)]
    output(sys.executable, "-m", "pip", verb, "-q", "-c", "/dev/stdin", *arguments, input="\n".join(chosen))


def wheels_for(machine):
    """The pip options that choose what the root's own Python would."""
    tags = ["manylinux2014", *(f"manylinux_2_{glibc}" for glibc in range(17, 37))]
    return ["--only-binary=:all:", f"--python-version={PYTHONS[SUITE]}", *(f"--platform={t}_{machine}" for t in tags)]
