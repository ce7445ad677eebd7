"""The child process that talks to a card reader through pcscd."""

import socket
import time
from typing import Any

from digitgate.card.link import CardGone
from digitgate.hardware.messages import (
    DeviceError,
    Find,
    OpenReader,
    Release,
    Request,
    Transmit,
    Wait,
    only_match,
    serve,
)

# PC/SC result codes, as in pcsclite.h
TIMEOUT, NO_READERS = 0x8010000A, 0x8010002E
CARD_LOST = {
    0x8010000C,  # no card
    0x8010000F,  # a card of another protocol
    0x80100016,  # not transacted
    0x80100065,  # unsupported
    0x80100066,  # unresponsive
    0x80100067,  # unpowered
    0x80100068,  # reset
    0x80100069,  # removed
}
STORAGE_CARD = bytes.fromhex("804F0CA000000306")  # in the ATR of a card that takes no APDUs (PC/SC part 3)
READER_CLASS, NOT_SUPPORTED = b"\xff", b"\x6a\x81"
UNPLUGGED = "the card reader was unplugged"
NO_PCSCD = "pcscd is not running; see `systemctl status pcscd.socket pcscd`"
CAUSES = {
    0x80100009: UNPLUGGED,
    0x80100017: UNPLUGGED,
    0x80100013: NO_PCSCD,
    0x8010001D: NO_PCSCD,
    0x8010001E: NO_PCSCD,
    0x8010000B: "another program is using the card reader",
    0x8010006A: "polkit refuses this user the card reader; see the polkit rule in docs/install.md",
}


class PcscDriver:
    def __init__(self) -> None:
        self._scard: Any = None
        self._context: Any = None
        self._reader = ""
        self._state = 0  # its upper half counts arrivals and departures, so a swap between two looks still shows
        self._atr = b""
        self._answered = 0  # that count at the last card which was reported
        self._card: tuple[Any, int] | None = None  # handle and protocol

    def answer(self, request: Request) -> object:
        match request:
            case Find():
                return self._find()
            case OpenReader(settings):
                self._reader = only_match(self._find(), settings.match, "card reader")
                self._watch(0)
                self._answered = self._state >> 16
                return self._reader
            case Wait(timeout, lying_counts):
                return self._wait(time.monotonic() + timeout, lying_counts)
            case Transmit(apdu):
                return self._transmit(apdu)
            case Release():
                self._release()
                return None
        raise NotImplementedError(request)

    def _find(self) -> list[str]:
        try:
            from smartcard import scard
        except ImportError as error:
            raise DeviceError(f"PC/SC is not installed ({error}); install digitgate with its extra 'door'") from error
        self._scard = scard
        result, self._context = scard.SCardEstablishContext(scard.SCARD_SCOPE_SYSTEM)
        self._check(result)
        result, readers = scard.SCardListReaders(self._context, [])
        return list(readers) if self._check(result, NO_READERS) else []

    def _wait(self, deadline: float, lying_counts: bool) -> bool:
        self._release()
        self._watch(0)
        while not (self._state & self._scard.SCARD_STATE_PRESENT and (lying_counts or self._is_new)):
            if not self._watch(deadline - time.monotonic()):
                return False
        self._answered = self._state >> 16
        self._connect()  # a card that is already gone again is still a touch, whose holder is owed an answer
        return True

    @property
    def _is_new(self) -> bool:
        return self._state >> 16 != self._answered

    def _watch(self, seconds: float) -> bool:
        """Sleep in pcscd until the reader's state changes."""
        known = self._state & ~self._scard.SCARD_STATE_CHANGED
        wait = max(0, round(seconds * 1000))
        result, states = self._scard.SCardGetStatusChange(self._context, wait, [(self._reader, known)])
        if not self._check(result, TIMEOUT):
            return False
        self._state, self._atr = states[0][1], bytes(states[0][2])
        if self._state & (self._scard.SCARD_STATE_UNKNOWN | self._scard.SCARD_STATE_UNAVAILABLE):
            raise DeviceError(UNPLUGGED)
        return True

    def _connect(self) -> None:
        scard = self._scard
        either = scard.SCARD_PROTOCOL_T0 | scard.SCARD_PROTOCOL_T1
        result, handle, protocol = scard.SCardConnect(self._context, self._reader, scard.SCARD_SHARE_SHARED, either)
        if self._check(result, *CARD_LOST):
            self._card = handle, protocol
            if not self._check(scard.SCardBeginTransaction(handle), *CARD_LOST):  # no other program may cut in
                self._release()

    def _transmit(self, apdu: bytes) -> bytes:
        if self._card:
            if self._atr[4:].startswith(STORAGE_CARD) and not apdu.startswith(READER_CLASS):
                return NOT_SUPPORTED  # readers fail these in ways that look like a pulled card
            result, reply = self._scard.SCardTransmit(*self._card, list(apdu))
            if self._check(result, *CARD_LOST) and len(reply) >= 2:  # a pulled card can leave an empty success
                return bytes(reply)
            self._release()  # whatever card comes next must not be taken for this one
        raise CardGone("the card was taken away too soon")

    def _release(self) -> None:
        if self._card:
            # A reset would drop the field, and some readers would then report the same card as a new arrival.
            self._scard.SCardEndTransaction(self._card[0], self._scard.SCARD_LEAVE_CARD)
            self._scard.SCardDisconnect(self._card[0], self._scard.SCARD_LEAVE_CARD)
            self._card = None

    def _check(self, result: int, *expected: int) -> bool:
        code = result & 0xFFFFFFFF
        if code and code not in expected:
            raise DeviceError(
                CAUSES.get(code) or f"the card reader reports: {self._scard.SCardGetErrorMessage(result)}"
            )
        return not code


if __name__ == "__main__":
    serve(socket.socket(fileno=0), PcscDriver().answer)
