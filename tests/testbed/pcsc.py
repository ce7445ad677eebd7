"""A reader under the real pcscd. Its driver, vpcd, listens in a network namespace of its own."""

import socket
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path

from digitgate.card.link import CardGone
from digitgate.hardware.settings import ReaderSettings
from digitgate_sim.faults import Fault
from tests.testbed.servers import PCSCD, ROOT, server_env
from tests.testbed.waiting import wait_for

VPCD = ("127.0.0.1", 35963)
POWER_ON, RESET, GET_ATR = b"\x01", b"\x02", b"\x04"
LOOKS_BEFORE_POWER = 2
DESFIRE_ATR = bytes.fromhex("3B8180018080")


class PcscReader:
    """pcscd looks at the reader every 0.4 s, so `present` takes about that long, and twice that over another card."""

    def __init__(self):
        self._temporary = tempfile.TemporaryDirectory(prefix="pcsc-")
        self.folder = Path(self._temporary.name)
        self.env = {"PCSCLITE_CSOCK_NAME": str(self.folder / "pcscd.comm")}
        self.settings = ReaderSettings(match="00 00")  # vpcd has two slots
        self._keeper = self._card = self._touch = self._fault = None
        self.start()

    def start(self):
        """Start pcscd. A card that was left on the reader is not presented again."""
        library = next(ROOT.rglob("libifdvpcd.so*"))
        reader = f'FRIENDLYNAME "Virtual PCD"\nDEVICENAME /dev/null:{VPCD[1]}\nLIBPATH {library}\nCHANNELID {VPCD[1]}\n'
        (self.folder / "readers").write_text("" if self._fault is Fault.VANISH else reader)
        self._control, theirs = socket.socketpair()
        keeper = [sys.executable, "-IS", Path(__file__).with_name("pcscd_keeper.py"), self.folder]
        with theirs, (self.folder / "log").open("a") as log:
            command = ["unshare", "-rmn", *keeper, PCSCD, "--foreground", "--config", "/run/pcscd/readers"]
            self._keeper = subprocess.Popen(command, stdin=theirs, stdout=log, env=server_env())
        wait_for(lambda: (self.folder / "pcscd.comm").exists() or self._keeper.poll() is not None, "pcscd")
        assert self._keeper.poll() is None, "pcscd could not start in its own namespaces"

    def stop(self):
        """Kill pcscd."""
        self._card = self._touch = None
        self._control.close()
        self._keeper.wait()
        for name in ("pcscd.comm", "pcscd.pid"):
            (self.folder / name).unlink(missing_ok=True)

    def present(self, card):
        """Returns when pcscd has powered the card."""
        self.remove()
        if self._touch:
            self._touch.join()
        getattr(card, "reset", lambda: None)()
        self._card, powered = card, threading.Event()
        self._touch = threading.Thread(target=self._lie, args=(card, powered), daemon=True)
        self._touch.start()
        assert powered.wait(60), (self.folder / "log").read_text()

    def remove(self):
        self._card = None

    def fail(self, fault):
        """vpcd cannot be unplugged, so to vanish is to restart pcscd with no reader."""
        replugged = Fault.VANISH in (fault, self._fault)
        self._fault = fault
        if replugged:
            self.stop()
            self.start()

    def mend(self):
        self.fail(None)

    def _connect(self):
        def attempt():
            self._control.send(b".")
            line = socket.socket(fileno=socket.recv_fds(self._control, 1, 1)[1][0])
            return line if line.connect_ex(VPCD) == 0 else line.close()

        return wait_for(attempt, "vpcd")

    def _lie(self, card, powered):
        with suppress(OSError):
            last = b""
            while self._card is card and not powered.is_set():
                last = self._answer(card, self._connect(), powered)
            # pcscd notices a departure only if one of its own looks goes unanswered.
            while last not in (GET_ATR, b"") and self._touch is threading.current_thread():
                with self._connect() as ghost:
                    last = receive(ghost)

    def _answer(self, card, line, powered):
        """Returns the message that went unanswered."""
        is_on, looks = False, 0
        with line, suppress(CardGone):
            while (message := receive(line)) and self._card is card:
                is_on |= message in (POWER_ON, RESET)
                if message == GET_ATR:
                    looks += 1
                    if looks > LOOKS_BEFORE_POWER and not is_on:
                        break  # pcscd has missed the last card's departure, so this one leaves and comes again
                    send(line, getattr(card, "atr", DESFIRE_ATR))
                    if is_on:
                        powered.set()
                elif len(message) > 1:
                    while self._fault is Fault.HANG and self._card is card:
                        time.sleep(0.02)
                    send(line, card.transmit(message))
        return message

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()
        self._temporary.cleanup()


def receive(line):
    line.setsockopt(socket.IPPROTO_TCP, socket.TCP_QUICKACK, 1)  # vpcd sends the length apart, and waits for its ACK
    length = int.from_bytes(line.recv(2, socket.MSG_WAITALL))
    line.setsockopt(socket.IPPROTO_TCP, socket.TCP_QUICKACK, 1)
    return line.recv(length, socket.MSG_WAITALL) if length else b""


def send(line, message):
    if not message:
        raise CardGone
    line.sendall(len(message).to_bytes(2) + message)
