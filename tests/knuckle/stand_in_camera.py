"""The shipped camera driver, over a camera that shows whatever picture is in a file: `stand_in_camera.py FILE`."""

import socket
import sys

import cv2
import numpy as np

from digitgate.hardware.camera_driver import CameraDriver
from digitgate.hardware.messages import serve

NOISE = np.random.default_rng(0)


class Camera:
    def open(self, device, api):
        return True

    def set(self, name, value):
        return True

    def grab(self):
        return True

    def retrieve(self):
        picture = cv2.imread(sys.argv[1])
        return True, picture ^ NOISE.integers(0, 2, picture.shape, np.uint8)


cv2.VideoCapture = Camera
serve(socket.socket(fileno=0), CameraDriver().answer)
