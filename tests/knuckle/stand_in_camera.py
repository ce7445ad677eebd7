"""The shipped camera driver, over a camera that shows whatever picture is in a file: `stand_in_camera.py FILE`."""

import socket
import sys

import cv2

from digitgate.hardware.camera_driver import CameraDriver
from digitgate.hardware.messages import serve


class Camera:
    def open(self, device, api):
        return True

    def set(self, name, value):
        return True

    def grab(self):
        return True

    def retrieve(self):
        return True, cv2.imread(sys.argv[1])


cv2.VideoCapture = Camera
serve(socket.socket(fileno=0), CameraDriver().answer)
