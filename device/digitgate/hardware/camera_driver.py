"""The child process that takes pictures from a Video4Linux camera."""

import socket

import cv2

from digitgate.hardware.messages import DeviceError, Frame, OpenCamera, Request, Scan, serve, sharing
from digitgate.hardware.settings import CameraSettings, Crop

BUFFERS = 4  # the kernel fills these and then waits, so they hold pictures from just after the last one taken
EXPOSURE_FRAMES = 10  # for automatic exposure to settle on opening


class CameraDriver:
    def __init__(self) -> None:
        self._camera = cv2.VideoCapture()
        self._crop: Crop | None = None

    def answer(self, request: Request) -> object:
        match request:
            case OpenCamera(settings):
                return self._open(settings)
            case Scan():
                picture = self._picture(skipping=BUFFERS + 1)  # the last was being exposed as we asked
                height, width = picture.shape
                with sharing(0) as share:
                    return Frame(share(picture.tobytes()), width, height, width)
        raise NotImplementedError(request)

    def _open(self, settings: CameraSettings) -> str:
        if not self._camera.open(settings.device, cv2.CAP_V4L2):
            raise DeviceError(f"cannot open the camera {settings.device}; check its cable, and that no program has it")
        self._camera.set(cv2.CAP_PROP_BUFFERSIZE, BUFFERS)
        if settings.frame:
            self._camera.set(cv2.CAP_PROP_FRAME_WIDTH, settings.frame[0])
            self._camera.set(cv2.CAP_PROP_FRAME_HEIGHT, settings.frame[1])
        height, width = self._picture(skipping=EXPOSURE_FRAMES).shape
        if settings.frame not in (None, (width, height)):  # the crop would show another part of the rest
            raise DeviceError(f"the camera cannot take the size in camera.frame; it offers {width} x {height}")
        crop = self._crop = settings.crop
        if crop and (crop.left + crop.width > width or crop.top + crop.height > height):
            raise DeviceError(f"camera.crop reaches outside the camera's frame of {width} x {height}")
        return f"camera {settings.device} ({width} x {height})"

    def _picture(self, skipping: int) -> cv2.typing.MatLike:
        is_live = all(self._camera.grab() for _ in range(skipping + 1))
        is_whole, picture = self._camera.retrieve() if is_live else (False, None)
        if not is_whole or picture is None:
            raise DeviceError("the camera sends no pictures; check its cable")
        if crop := self._crop:
            picture = picture[crop.top : crop.top + crop.height, crop.left : crop.left + crop.width]
        return cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY)


if __name__ == "__main__":
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)  # it would repeat our errors at every retry
    cv2.setNumThreads(0)
    serve(socket.socket(fileno=0), CameraDriver().answer)
