"""Run by test_aarch64.py under emulation: judge some scans as a door would, and print what came of it."""

import json
import platform
import sys
from importlib import import_module
from pathlib import Path

import numpy as np

from digitgate import Model
from digitgate.runtime.main import main
from digitgate.update import open_update
from digitgate.vault import DoorKeys

folder = Path(sys.argv[1])
for module in ("gpiod", "osdp", "paho.mqtt.client", "digitgate.runtime.daemon"):
    import_module(module)
main(["--config", str(folder / "door.toml"), "--self-test"], standalone_mode=False)

keys = DoorKeys.from_bytes((folder / "door.keys").read_bytes())
[enrolment] = open_update((folder / "update").read_bytes(), keys).enrolments
model = Model.load()
matches = [model.verify(enrolment.templates[0], model.encode(scan)) for scan in np.load(folder / "scans.npy")]
print(json.dumps([platform.machine(), [match.accepted for match in matches], [match.score for match in matches]]))
