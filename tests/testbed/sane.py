"""A scanner under the real libsane: its airscan backend speaks eSCL to this server, over a Unix socket."""

import socketserver
import tempfile
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from xml.etree import ElementTree

import cv2

from digitgate.hardware.settings import ScannerSettings
from digitgate_sim.faults import Fault
from digitgate_sim.glass import Glass

DPI = 150
NAMESPACES = (
    'xmlns:scan="http://schemas.hp.com/imaging/escl/2011/05/03" xmlns:pwg="http://www.pwg.org/schemas/2010/12/sm"'
)
RESOLUTION = """<scan:DiscreteResolution>
<scan:XResolution>{0}</scan:XResolution><scan:YResolution>{0}</scan:YResolution></scan:DiscreteResolution>"""
CAPABILITIES = """<scan:ScannerCapabilities {namespaces}><pwg:Version>2.0</pwg:Version>
<scan:Platen><scan:PlatenInputCaps>
<scan:MinWidth>16</scan:MinWidth><scan:MaxWidth>{width}</scan:MaxWidth>
<scan:MinHeight>16</scan:MinHeight><scan:MaxHeight>{height}</scan:MaxHeight>
<scan:SettingProfiles><scan:SettingProfile>
<scan:ColorModes><scan:ColorMode>RGB24</scan:ColorMode><scan:ColorMode>Grayscale8</scan:ColorMode></scan:ColorModes>
<scan:DocumentFormats><pwg:DocumentFormat>image/png</pwg:DocumentFormat></scan:DocumentFormats>
<scan:SupportedResolutions><scan:DiscreteResolutions>{resolutions}</scan:DiscreteResolutions></scan:SupportedResolutions>
</scan:SettingProfile></scan:SettingProfiles></scan:PlatenInputCaps></scan:Platen></scan:ScannerCapabilities>"""
STATUS = f"<scan:ScannerStatus {NAMESPACES}><pwg:State>Idle</pwg:State></scan:ScannerStatus>"


class SaneScanner(Glass):
    """The glass is `shape` pixels at 150 dpi. An image of another shape is scaled to fit, and its edges extended."""

    def __init__(self, shape=(945, 886), resolutions=(75, DPI, 300, 600), names=("Door",), carriage=0.0):
        super().__init__()
        self.shape, self.resolutions, self.carriage = shape, resolutions, carriage
        self.fault, self.job, self.jobs = None, {}, 0
        self.pages_per_job, self.pages_left = 1, 0  # some scanners never say that a job has ended
        self._temporary = tempfile.TemporaryDirectory(prefix="sane-")
        self.folder = Path(self._temporary.name)
        devices = "".join(f'"{name}" = unix://escl/eSCL\n' for name in names)
        options = f"discovery = disable\nws-discovery = off\nsocket_dir = {self.folder}\n"
        (self.folder / "airscan.conf").write_text(f"[devices]\n{devices}[options]\n{options}")
        (self.folder / "dll.conf").write_text("airscan\n")
        (self.folder / "dll.d").mkdir()
        self.env = {"SANE_CONFIG_DIR": str(self.folder)}
        self.settings = ScannerSettings(backend="airscan")
        self._server = socketserver.ThreadingUnixStreamServer(str(self.folder / "escl"), Escl)
        self._server.daemon_threads, self._server.scanner = True, self
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()

    def fail(self, fault):
        self.fault = fault

    def mend(self):
        self.fault = None

    def capabilities(self):
        height, width = (side * 300 // DPI for side in self.shape)  # eSCL counts in 300ths of an inch
        resolutions = "".join(map(RESOLUTION.format, self.resolutions))
        return CAPABILITIES.format(namespaces=NAMESPACES, width=width, height=height, resolutions=resolutions)

    def page(self):
        image = self._expose(frozen=self.fault is Fault.FROZEN)
        left, top, width, height = (
            int(self.job[key]) * DPI // 300 for key in ("XOffset", "YOffset", "Width", "Height")
        )
        zoom = int(self.job["XResolution"]) / DPI
        window = cv2.resize(self._fitted(image)[top : top + height, left : left + width], None, fx=zoom, fy=zoom)
        window[0, :32] = image[0, :32]  # the sensor's noise, which cutting and scaling would lose
        if self.job["ColorMode"] == "RGB24":
            window = cv2.cvtColor(window, cv2.COLOR_GRAY2BGR)
        png = cv2.imencode(".png", window)[1].tobytes()
        time.sleep(self.carriage)
        if self.fault is Fault.HALF_IMAGE:
            return png[: len(png) // 2]
        self._finish()
        return png

    def _fitted(self, image):
        zoom = min(self.shape[0] / image.shape[0], self.shape[1] / image.shape[1])
        image = cv2.resize(image, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
        below, beside = self.shape[0] - image.shape[0], self.shape[1] - image.shape[1]
        return cv2.copyMakeBorder(image, 0, below, 0, beside, cv2.BORDER_REPLICATE)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.fault = Fault.VANISH
        self._server.shutdown()
        self._server.server_close()
        self._temporary.cleanup()


class Escl(BaseHTTPRequestHandler):
    def handle(self):
        scanner = self.scanner = self.server.scanner
        was_hung = scanner.fault is Fault.HANG
        while scanner.fault is Fault.HANG:
            time.sleep(0.02)
        if not was_hung and scanner.fault is not Fault.VANISH:
            with suppress(ConnectionError):
                super().handle()

    def do_GET(self):
        if self.path.endswith("ScannerCapabilities"):
            self._send(200, self.scanner.capabilities().encode())
        elif self.path.endswith("ScannerStatus"):
            self._send(200, STATUS.encode())
        elif self.scanner.pages_left and f"/{self.scanner.jobs}/" in self.path:
            self.scanner.pages_left -= 1
            self._send(200, self.scanner.page(), {"Content-Type": "image/png"})
        else:
            self._send(404)

    def do_POST(self):
        ticket = ElementTree.fromstring(self.rfile.read(int(self.headers["Content-Length"])))
        self.scanner.job = {element.tag.partition("}")[2]: element.text for element in ticket.iter()}
        self.scanner.jobs += 1
        self.scanner.pages_left = self.scanner.pages_per_job
        location = {"Location": f"/eSCL/ScanJobs/{self.scanner.jobs}"}
        self._send(500 if self.scanner.fault is Fault.JAM else 201, headers=location)

    def do_DELETE(self):
        self._send(200)

    def _send(self, status, body=b"", headers=None):
        self.send_response_only(status)
        for name, value in {"Content-Length": len(body), **(headers or {})}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)
