"""A Raspberry Pi's builds of every library, under qemu-user."""

import json
import os
import platform
import shutil
from pathlib import Path

import numpy as np
import pytest

from digitgate.access.roster import Mode
from digitgate_sim.hands import draw_hand
from digitgate_sim.site import PracticeSite
from tests.testbed.roots import CHECKOUT, CONSTRAINTS, cached, door_requirements, mmdebstrap, output, pip, wheels_for

# LiteRT chooses its kernels by this file, and qemu would show it the host's. It describes a Pi 4's core.
CPUINFO = """processor\t: {}
Features\t: fp asimd evtstrm crc32 cpuid
CPU implementer\t: 0x41
CPU architecture: 8
CPU variant\t: 0x0
CPU part\t: 0xd08
CPU revision\t: 3

"""
CONFIG = """name = "front"
pins.strike = {{ pin = 17, unlocks_when = "high" }}
paths = {{ state = "{0}", credentials = "{0}" }}
"""


def arm_root():
    options = ["--mode=chrootless", "--variant=extract", "--architectures=arm64", "--include=python3,libstdc++6"]

    def make(folder):
        output(*mmdebstrap(folder, *options))
        (folder / "proc").mkdir(exist_ok=True)
        (folder / "proc/cpuinfo").write_text("".join(map(CPUINFO.format, range(os.cpu_count()))))
        pip("install", "--target", folder / "packages", *wheels_for("aarch64"), *door_requirements())

    return cached("arm", [options, CPUINFO, CONSTRAINTS.read_text(), door_requirements()], make)


@pytest.mark.timeout(900)
@pytest.mark.skipif(platform.machine() != "x86_64", reason="the template must come from an x86-64 machine")
def test_an_arm_door_accepts_a_holder_enrolled_on_x86_and_refuses_a_stranger(tmp_path):
    site = PracticeSite()
    member = site.enrol([draw_hand(1, 0), draw_hand(1, 1)], Mode.BADGE)
    [template] = site.enrolments[member.holder.id].templates
    scans = [draw_hand(1, 2), draw_hand(2, 0)]
    np.save(tmp_path / "scans.npy", scans)
    (tmp_path / "update").write_bytes(site.update())
    (tmp_path / "door.keys").write_bytes(site.keys.for_door("front").to_bytes())
    (tmp_path / "door.toml").write_text(CONFIG.format(tmp_path))

    root = arm_root()
    python = [shutil.which("qemu-aarch64-static"), "-cpu", "cortex-a72", "-L", root, root / "usr/bin/python3"]
    environment = {"PYTHONPATH": f"{CHECKOUT / 'device'}:{root / 'packages'}", "OPENBLAS_NUM_THREADS": "1"}
    *_, self_test, report = output(
        *python, Path(__file__).with_name("on_arm.py"), tmp_path, env=environment
    ).splitlines()

    assert "the self-test passed" in self_test
    machine, accepted, scores = json.loads(report)
    assert (machine, accepted) == ("aarch64", [True, False])
    here = [site.model.verify(template, site.model.encode(scan)).score for scan in scans]
    assert scores == pytest.approx(here, abs=0.01 * (here[0] - here[1]))
