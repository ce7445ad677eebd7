"""The DESFire EV2/EV3 commands that a door needs. None of them changes a card."""

import hmac
import os
from collections.abc import Callable, Mapping

from digitgate.card.codes import Command, Protection, Status
from digitgate.card.crypto import BLOCK, decipher, encipher, rotated
from digitgate.card.frames import CardError, Declined, chain, exchange, sized
from digitgate.card.link import Link
from digitgate.card.session import Session

UID_BYTES = 7


def uint24(number: int) -> bytes:
    return number.to_bytes(3, "little")


class Desfire:
    def __init__(self, link: Link, random: Callable[[int], bytes] = os.urandom) -> None:
        self.link = link
        self.random = random
        self.session: Session | None = None

    def send(
        self, command: int, header: bytes = b"", data: bytes = b"", protection: Protection = Protection.MAC
    ) -> bytes:
        """Run one command: protected inside a session, clear outside one."""
        session, self.session = self.session, None  # any failure ends the session, on the card too
        if session is None:
            if protection is Protection.FULL:
                raise CardError("the card must be authenticated first")
            return chain(self.link, command, header + data)
        reply = session.check(chain(self.link, command, session.protect(command, header, data, protection)), protection)
        self.session = session
        return reply

    def select(self, application: bytes) -> None:
        self.session = None
        sized(exchange(self.link, Command.SELECT_APPLICATION, application), 0)

    def authenticate(self, number: int, key: bytes) -> bool:
        """Start a session, if the card proves that it holds this key."""
        self.session = None
        ours = self.random(BLOCK)
        try:
            challenge = exchange(self.link, Command.AUTHENTICATE_EV2_FIRST, bytes([number, 0]), Status.MORE)
            theirs = decipher(key, sized(challenge, BLOCK))
            answer = exchange(self.link, Command.NEXT_FRAME, encipher(key, ours + rotated(theirs)))
        except Declined as error:
            if error.status == Status.WRONG_KEY:
                return False
            raise
        proof = decipher(key, sized(answer, 2 * BLOCK))
        if not hmac.compare_digest(proof[4:20], rotated(ours)):
            raise CardError("the card claims a key that it does not hold")
        self.session = Session.agree(key, proof[:4], ours, theirs)
        return True

    def find_key(self, number: int, candidates: Mapping[int, bytes]) -> int | None:
        """Start a session with the first candidate that the card holds, and return that one's version."""
        return next((version for version, key in candidates.items() if self.authenticate(number, key)), None)

    def uid(self) -> bytes:
        """The real UID, even of a card that shows a random one."""
        return sized(self.send(Command.GET_CARD_UID, protection=Protection.FULL), UID_BYTES)

    def read(self, file: int, length: int) -> bytes:
        header = bytes([file]) + uint24(0) + uint24(length)
        return sized(self.send(Command.READ_DATA, header, protection=Protection.FULL), length)
