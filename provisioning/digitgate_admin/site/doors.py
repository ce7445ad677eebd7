"""The site's doors: how each is reached, and what it has confirmed."""

import re
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from digitgate.audit import printable
from digitgate.config import DOOR_NAME
from digitgate.errors import DigitgateError
from digitgate.formats import pack, unpack
from digitgate_admin.site.database import Database


class Door(Struct, frozen=True):
    name: str
    ssh: str = ""  # a destination for ssh
    socket: str = ""  # of a door on this machine
    fleet: bool = False  # changes go through the broker; keys still go by `ssh` or `socket`
    serial: int = 0  # of the last update that it confirmed
    denied: int = 0  # it has confirmed every denial, and any order to lock down, up to this serial
    ahead: int = 0  # its serial, if that came from another copy of the site
    key_versions: tuple[int, ...] = ()
    heard: float | None = None  # when it last answered
    lockdown: bool = False  # as it last said
    must_hold: int = 0  # the key version that a restore brought back; a door without it may have been taken out

    def is_doubted(self, claimed: tuple[int, ...] = ()) -> bool:
        """Such a door is sent denials, but no keys, and is not believed. `claimed` is what it says that it holds."""
        return any(held and max(held) < self.must_hold for held in (self.key_versions, claimed))

    @property
    def doubt(self) -> str:
        remove = "fleet retire" if self.fleet else "site door remove"
        return (
            "it lacks the keys that the restored site had, so it may be stolen, and is not trusted: "
            f"run 'digitgate {remove} {self.name}', or if it is in place, 'digitgate site door replace {self.name}'"
        )

    @property
    def route(self) -> str:
        return "fleet" if self.fleet else f"ssh {self.ssh}" if self.ssh else "this machine"


class Doors:
    def __init__(self, db: Database) -> None:
        self._db = db

    def all(self) -> list[Door]:
        return [unpack(row, Door, "a door's row") for (row,) in self._db.rows("SELECT door FROM doors ORDER BY name")]

    def get(self, name: str) -> Door | None:
        row = self._db.one("SELECT door FROM doors WHERE name = ?", printable(name))
        return unpack(row, Door, "a door's row") if row else None

    def find(self, name: str) -> Door:
        if door := self.get(name):
            return door
        known = ", ".join(door.name for door in self.all()) or "none yet; see 'digitgate site door add --help'"
        raise DigitgateError(f"the site has no door '{printable(name)}' (it has {known})")

    def put(self, door: Door) -> None:
        self._db.rows("INSERT OR REPLACE INTO doors VALUES (?, ?)", door.name, pack(door))

    def update(self, name: str, **changes: Any) -> Door:
        with self._db.transaction():
            door = replace(self.find(name), **changes)
            self.put(door)
        return door

    def require_key(self, version: int) -> None:
        for door in self.all():
            self.put(replace(door, must_hold=version))

    def remove(self, name: str) -> None:
        self._db.rows("DELETE FROM doors WHERE name = ?", name)


def parse_door_name(text: str) -> str:
    if not re.match(DOOR_NAME, name := text.strip().lower()):
        raise DigitgateError(f"{text[:100]!r} is no door's name, which is up to 40 letters, digits and hyphens")
    return name


def parse_destination(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9_\[][A-Za-z0-9_.@:/%\[\]-]{0,300}", destination := text.strip()):
        raise DigitgateError(f"{text[:100]!r} is not like HOST, USER@HOST or ssh://USER@HOST:PORT")
    return destination
