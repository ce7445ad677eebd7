"""A virtual MIFARE DESFire: APDUs, frames, and access to files."""

import os
from collections.abc import Callable, Generator
from typing import Literal

from digitgate_sim.card.authentication import ev2_first, iso
from digitgate_sim.card.badge import VirtualBadge
from digitgate_sim.card.commands import Chip
from digitgate_sim.card.memory import (
    ANYONE,
    ENCRYPTED,
    MACED,
    NOBODY,
    PLAIN,
    Fault,
    File,
    Memory,
    Refusal,
    number,
    require,
)

Size = Literal["2K", "4K", "8K"]
# A command in progress: it yields each frame but the last, is sent the host's next, and returns the last.
Dialogue = Generator[bytes, bytes, bytes]

_SIZE_CODES = {"2K": 0x16, "4K": 0x18, "8K": 0x1A}
_MAJORS = {"EV1": 0x01, "EV2": 0x12, "EV3": 0x33}
_FREE = {"2K": 2560, "4K": 5120, "8K": 8192}
_EV1_SHORTFALL = 256
_LONGEST_FRAME = 54
_DONE, _MORE = b"\x91\x00", b"\x91\xaf"
_CONTINUE, _SELECT, _VERSION, _UID, _CHANGE_KEY = 0xAF, 0x5A, 0x60, 0x51, 0xC4
_EV2_FIRST, _ISO, _READ, _WRITE = 0x71, 0x1A, 0xBD, 0x3D
_READ_WHOLE, _WRITE_WHOLE = 0xAD, 0x8D  # the reader chains these, below the APDU


class VirtualCard(VirtualBadge):
    """As it leaves the factory."""

    atr = bytes.fromhex("3B8180018080")

    def __init__(
        self,
        size: Size = "4K",
        chip: Literal["EV1", "EV2", "EV3"] = "EV3",
        random_id: bool = False,
        uid: bytes | None = None,
        random: Callable[[int], bytes] = os.urandom,
    ) -> None:
        super().__init__(uid)
        self.uid, self.random_id, self.random, self._ev1 = self.serial, random_id, random, chip == "EV1"
        self.memory = Memory(_FREE[size] - _EV1_SHORTFALL * self._ev1)
        hardware, software = (
            bytes([4, 1, 1, major, 0, _SIZE_CODES[size], 5]) for major in (_MAJORS[chip], int(chip[2]))
        )
        production = (bytes(7) if random_id else self.uid) + bytes.fromhex("21136230304024")
        self.chip = Chip(self.memory, self.uid, hardware + software + production)
        self._dialogue: Dialogue | None = None
        self.reset()

    def reset(self) -> None:
        super().reset()
        self._dialogue = None
        self.chip.select(bytes(3))
        if self.random_id:
            self.serial = b"\x08" + os.urandom(3)

    def add_application(self, aid: bytes, size: int) -> File:
        """Someone else's, with a secret key and one file."""
        application = self.memory.create_application(aid, 0x0B, 1, aes=True)
        application.keys[0].value = os.urandom(16)
        self.memory.create_file(application, 0, False, ENCRYPTED, bytes(2), size)
        application.files[0].content[:] = os.urandom(size)
        return application.files[0]

    def _answer(self, apdu: bytes) -> bytes:
        if not apdu.startswith(b"\x90"):
            return b"\x6e\x00"
        dialogue, self._dialogue = self._dialogue, None
        data = apdu[5:-1]
        try:
            require(apdu[2:] == (b"\0\0" + bytes([len(data) % 256]) + data + b"\0" if data else bytes(3)), Fault.LENGTH)
            require(len(data) <= _LONGEST_FRAME or apdu[1] == _WRITE_WHOLE, Fault.LENGTH)
            if dialogue is None:
                dialogue = self._run(apdu[1], data)
                frame = next(dialogue)
            else:
                require(apdu[1] == _CONTINUE, Fault.ABORTED)
                frame = dialogue.send(data)
        except StopIteration as finished:
            return bytes(finished.value) + _DONE
        except Refusal as refusal:
            self.chip.end_session()
            return bytes([0x91, refusal.fault])
        self._dialogue = dialogue
        return frame + _MORE

    def _run(self, instruction: int, data: bytes) -> Dialogue:
        require(not self._ev1 or instruction not in (_EV2_FIRST, _READ_WHOLE, _WRITE_WHOLE), Fault.COMMAND)
        if instruction in (_EV2_FIRST, _ISO):
            return (yield from self._authenticate(instruction == _EV2_FIRST, data))
        if instruction in (_WRITE, _WRITE_WHOLE):
            return (yield from self._write(instruction, data))
        frame = self.chip.session.frame
        reply = (
            self._read(instruction, data) if instruction in (_READ, _READ_WHOLE) else self._manage(instruction, data)
        )
        if instruction == _VERSION:
            frames = [reply[:7], reply[7:14], reply[14:]]
        elif instruction == _READ_WHOLE or not reply:
            frames = [reply]
        else:
            frames = [reply[start : start + frame] for start in range(0, len(reply), frame)]
        for each in frames[:-1]:
            require(not (yield each), Fault.LENGTH)
        return frames[-1]

    def _authenticate(self, aes: bool, data: bytes) -> Dialogue:
        self.chip.end_session()
        require(len(data) == 1 + aes, Fault.LENGTH)
        key = self.chip.key(data[0])
        require(self.chip.selected.aes == aes, Fault.AUTHENTICATION)
        proof, self.chip.session = yield from (ev2_first if aes else iso)(data[0], key.value, self.random)
        return proof

    def _manage(self, instruction: int, data: bytes) -> bytes:
        require(instruction in self.chip.commands, Fault.COMMAND)
        length, act = self.chip.commands[instruction]
        mode = {_SELECT: PLAIN, _UID: ENCRYPTED, _CHANGE_KEY: ENCRYPTED}.get(instruction, MACED)
        require(len(data) >= length, Fault.LENGTH)
        secret = self.chip.session.receive(instruction, data[:length], data[length:], mode)
        require(not secret or instruction == _CHANGE_KEY, Fault.LENGTH)
        reply = act(data[:length] + secret) or b""
        return self.chip.session.reply(reply, mode)  # in clear, if the command ended the session

    def _read(self, instruction: int, data: bytes) -> bytes:
        file, span, mode = self._reach(data, writing=False)
        require(not self.chip.session.receive(instruction, data[:7], data[7:], mode), Fault.LENGTH)
        return self.chip.session.reply(bytes(file.content[span]), mode)

    def _write(self, instruction: int, data: bytes) -> Dialogue:
        file, span, mode = self._reach(data, writing=True)
        length, session = number(data[4:7]), self.chip.session
        due = 7 + session.wire_length(length, mode)
        while len(data) < due and instruction == _WRITE:
            if not file.backup:  # the worst that a torn write may leave
                reached = min(length, len(data))
                file.content[span.start : span.start + reached] = os.urandom(reached)
            data += yield b""
        require(length and len(data) == due, Fault.LENGTH)
        content = session.receive(instruction, data[:7], data[7:], mode)
        require(len(content) == length, Fault.LENGTH)
        if file.backup:
            file.draft = file.draft or file.content.copy()
        (file.draft or file.content)[span] = content
        return session.reply(b"", mode)

    def _reach(self, header: bytes, writing: bool) -> tuple[File, slice, int]:
        require(len(header) >= 7, Fault.LENGTH)
        file = self.chip.file(header[0])
        allowed = file.keys_for(writing)
        keyed = self.chip.session.key_number in allowed
        require(allowed != {NOBODY}, Fault.PERMISSION)
        require(keyed or ANYONE in allowed, Fault.AUTHENTICATION)
        start, length = number(header[1:4]), number(header[4:7])
        require(start + max(length, 1) <= len(file.content), Fault.BOUNDARY)
        return file, slice(start, start + length if length else None), file.mode if keyed else PLAIN
