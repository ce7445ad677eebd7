"""How soon the command answers, against a bare Python that imports click."""

import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from digitgate.vault import SiteKeys
from digitgate_lab.bench.figure import Figure
from digitgate_sim.door import VirtualDoor

ROUNDS = 21
DIGITGATE = str(Path(sys.executable).with_name("digitgate"))
BARE = "a bare Python that imports click"
COMMANDS = {
    BARE: [sys.executable, "-c", "import click"],
    "digitgate --help": [DIGITGATE, "--help"],
    "digitgate door status": [DIGITGATE, "door", "status"],
}


def measure() -> Iterator[Figure]:
    """The commands take turns, so that a busy moment slows them alike."""
    seconds: dict[str, list[float]] = {name: [] for name in COMMANDS}
    with tempfile.TemporaryDirectory() as folder, VirtualDoor(Path(folder), keys=SiteKeys.create()) as door:
        for _ in range(ROUNDS):
            for name, command in COMMANDS.items():
                seconds[name].append(seconds_to_run(command, door.env))
    medians = {name: statistics.median(times) for name, times in seconds.items()}
    bare = medians.pop(BARE)
    yield Figure(BARE, bare * 1000, "ms")
    for name, median in medians.items():
        yield Figure(name, median / bare, "times that", at_most=3)


def seconds_to_run(command: list[str], env: dict[str, str]) -> float:
    started = time.perf_counter()
    subprocess.run(command, env=env, check=True, capture_output=True)
    return time.perf_counter() - started
