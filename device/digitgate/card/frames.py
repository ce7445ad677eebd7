"""DESFire commands wrapped in APDUs, and chained over as many frames as they need."""

from digitgate.card.codes import Command, Status
from digitgate.card.link import CardGone, Link
from digitgate.errors import DigitgateError

FRAME_BYTES = 52  # the most that a card was seen to take at once
MOST_FRAMES = 200  # all of an 8K card takes 171
MOST_REPLY_BYTES = 8300
_DESFIRE_STATUS = 0x91
# ISO 7816-4's ways to say "I have no such command". 63 00 and 6F 00, which readers make up, are not among them.
_UNSUPPORTED = frozenset(b"\x68\x69\x6a\x6b\x6d\x6e")


class CardError(DigitgateError):
    """The card answered, but not as a genuine DESFire that agrees to the command."""


class NotDesfire(CardError):
    pass


class Declined(CardError):
    def __init__(self, status: int) -> None:
        super().__init__(status)
        self.status = status

    def __str__(self) -> str:
        names = {status.value: status.name.lower().replace("_", " ") for status in Status}
        return f"the card declined a command: {names.get(self.status, 'unknown status')} ({self.status:02X})"


def exchange(link: Link, command: int, data: bytes = b"", expect: Status = Status.OK) -> bytes:
    """Send one frame, whose reply must have the expected status."""
    status, reply = _frame(link, command, data)
    if status != expect:
        raise Declined(status)
    return reply


def chain(link: Link, command: int, data: bytes = b"") -> bytes:
    """Send one whole command, and return its whole reply."""
    while len(data) > FRAME_BYTES:
        exchange(link, command, data[:FRAME_BYTES], Status.MORE)
        command, data = Command.NEXT_FRAME, data[FRAME_BYTES:]
    reply = b""
    for _ in range(MOST_FRAMES):
        status, piece = _frame(link, command, data)
        reply += piece
        if len(reply) > MOST_REPLY_BYTES:
            break
        if status == Status.OK:
            return reply
        if status != Status.MORE:
            raise Declined(status)
        command, data = Command.NEXT_FRAME, b""
    raise CardError("the card's reply is longer than any card's memory")


def sized(reply: bytes, length: int) -> bytes:
    if len(reply) != length:
        raise CardError(f"the card answered with {len(reply)} bytes where {length} were due")
    return reply


def _frame(link: Link, command: int, data: bytes) -> tuple[int, bytes]:
    body = bytes([len(data)]) + data if data else b""
    reply = link.transmit(bytes([0x90, command, 0, 0]) + body + b"\0")
    if len(reply) >= 2 and reply[-2] == _DESFIRE_STATUS:
        return reply[-1], reply[:-2]
    if len(reply) == 2 and reply[0] in _UNSUPPORTED:
        raise NotDesfire("the card does not take DESFire commands")
    raise CardGone("the card was taken away too soon, or the reader failed; hold it on the reader again")
