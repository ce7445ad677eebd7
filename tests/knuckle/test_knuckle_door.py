import json
import sys
from pathlib import Path

import cv2
import msgspec
import numpy as np

from digitgate.access.roster import Mode
from digitgate.runtime.protocol import Apply
from digitgate_sim.door import VirtualDoor
from digitgate_sim.knuckles import draw_knuckle, empty_rest
from digitgate_sim.site import PracticeSite
from tests.lab.sites import run, save

CAMERA = {"device": "/dev/video0", "frame": [640, 480], "crop": {"left": 90, "top": 140, "width": 440, "height": 220}}


class CameraDoor(VirtualDoor):
    def show(self, knuckle):
        frame = np.random.default_rng(0).integers(0, 256, (480, 640), np.uint8)
        frame[140:360, 90:530] = cv2.resize(knuckle, (440, 220))
        save(self.folder / "frame.png", frame)

    def _wait_for_glass_check(self, scans):
        """A picture stays until the next is shown, so none is used up."""

    def _workbench(self):
        self.show(empty_rest())
        camera = [sys.executable, str(Path(__file__).with_name("stand_in_camera.py")), str(self.folder / "frame.png")]
        return msgspec.structs.replace(super()._workbench(), scanner=camera)


def test_a_camera_door_judges_the_crop_against_a_template_in_its_store(knuckle, tmp_path):
    site = PracticeSite(knuckle)
    holder = site.add((knuckle.enrol([knuckle.encode(draw_knuckle(1, number)) for number in range(6)]),), Mode.CARD)
    assert holder.record.in_store
    outcomes = []
    with CameraDoor(tmp_path, keys=site.keys, config={"camera": CAMERA}) as door:
        door.tell(Apply(site.update()))
        for picture in empty_rest(), draw_knuckle(2), draw_knuckle(1, 6):
            door.show(picture)
            outcomes.append(door.enter(holder.card).outcome)
        door.until(lambda: door.pulses and door.is_locked)
        assert (outcomes, door.pulses) == (["retry", "denied", "granted"], 1)


def test_the_demo_says_that_a_large_template_lives_in_the_store(tmp_path):
    files = [tmp_path / f"{number}.png" for number in range(7)]
    for number, file in enumerate(files):
        save(file, draw_knuckle(1, number))
    enrolment = (part for file in files[:6] for part in ("--enrol", file))
    result = run("demo", "--model", "knuckle", *enrolment, "--try", files[6], "--json")
    assert "lives in the door's store" in result.stderr
    assert json.loads(result.stdout)["outcome"] == "granted"
