"""No test machine has a Video4Linux device, so a model of its buffer queue stands under the driver."""

from collections import deque

import cv2
import numpy as np
import pytest

from digitgate.hardware.camera_driver import CameraDriver
from digitgate.hardware.child import DeviceError
from digitgate.hardware.messages import OpenCamera, Scan
from digitgate.hardware.scanner import ScannerProcess, grey
from digitgate.hardware.settings import CameraSettings, Crop

BEFORE, NOW = np.random.default_rng(3).integers(0, 256, (2, 48, 64), np.uint8)


class Camera:
    def __init__(self):
        self.scene, self.queue, self.buffers, self.is_plugged = BEFORE, deque(), 10, True

    def open(self, device, api):
        return True

    def set(self, name, value):
        if name == cv2.CAP_PROP_BUFFERSIZE:
            self.buffers = value

    def stand_idle(self):
        self.queue.extend([self.scene] * (self.buffers + 1))  # and one more is being exposed

    def grab(self):
        self.grabbed = self.queue.popleft() if self.queue else self.scene
        return self.is_plugged

    def retrieve(self):
        return True, cv2.cvtColor(self.grabbed, cv2.COLOR_GRAY2BGR)


@pytest.fixture
def camera(monkeypatch):
    camera = Camera()
    monkeypatch.setattr(cv2, "VideoCapture", lambda: camera)
    return camera


def opened(**settings):
    driver = CameraDriver()
    driver.answer(OpenCamera(CameraSettings("/dev/video0", **settings)))
    return driver


def test_a_picture_shows_the_crop_as_it_is_now_and_not_as_it_was_buffered(camera):
    driver = opened(frame=(64, 48), crop=Crop(left=8, top=4, width=32, height=20))
    camera.stand_idle()
    camera.scene = NOW
    assert np.array_equal(grey(driver.answer(Scan())), NOW[4:24, 8:40])


def test_an_unplugged_camera_is_an_error_and_not_its_last_picture(camera):
    driver = opened()
    camera.is_plugged = False
    with pytest.raises(DeviceError, match="no pictures"):
        driver.answer(Scan())


@pytest.mark.parametrize("settings", [{"frame": (1920, 1080)}, {"crop": Crop(left=40, width=32, height=20)}])
def test_a_frame_or_crop_that_the_camera_lacks_is_refused(camera, settings):
    with pytest.raises(DeviceError, match="64 x 48"):
        opened(**settings)


def test_a_missing_camera_is_named_by_the_real_driver(tmp_path):
    with pytest.raises(DeviceError, match=r"cannot open the camera .*absent"):
        ScannerProcess(CameraSettings(str(tmp_path / "absent"), timeout=60)).scan()
