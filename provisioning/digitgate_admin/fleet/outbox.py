"""Updates that were sealed while the passphrase was at hand, kept for the collector, which cannot sign.

It holds no history. Each sealing replaces it with one update for each place at which doors stand, and every one of
those leads straight to the present. So it stays small, and a door that was away never passes through an old roster.
"""

import os
from collections.abc import Collection
from contextlib import suppress

from msgspec import Struct

from digitgate.errors import DigitgateError
from digitgate.files import write_whole
from digitgate.runtime.fleet.messages import PART_BYTES, Part
from digitgate.update import UPDATE_LIMIT, seal_update
from digitgate_admin.fleet.locks import turn
from digitgate_admin.fleet.membership import working_folder
from digitgate_admin.site import Site
from digitgate_admin.site.folder import file_mode

SETTING = "fleet updates"
SEALED = "fleet sealed"  # the serial of the last sealing; later changes only deny
SUFFIX = ".update"
RECENT_BASES = 4  # doors further behind share the update of the furthest
SMALL_SITE = 2000  # people: up to here the whole roster is always kept, for a door that loses its store


class Kept(Struct, frozen=True):
    name: str
    base: int
    serial: int
    size: int
    templates_of: frozenset[str]
    forced_on: frozenset[str] = frozenset()  # doors that take it although they are up to date


class Outbox:
    def __init__(self, site: Site) -> None:
        self._site, self._folder = site, working_folder(site)

    def kept(self) -> list[Kept]:
        listed = self._site.db.get(SETTING, list[Kept], list[Kept]())
        return [kept for kept in listed if kept.serial >= self._site.floor and (self._folder / kept.name).exists()]

    def seal(self, forced_on: Collection[str] = ()) -> None:
        """The smallest update is on its way before the next is begun."""
        site = self._site
        with turn(self._folder / "outbox.lock", wait=True):
            serial, old, fresh = site.serial, self.kept(), list[Kept]()
            for base in self._bases(old, bool(forced_on)):
                same = [kept for kept in old if (kept.base, kept.serial) == (base, site.serial) and not forced_on]
                fresh += same[:1] or [self._seal_one(base, frozenset(() if base else forced_on))]
                site.db.put(SETTING, [*fresh, *(kept for kept in old if kept.base < base)])
            with site.db.transaction():
                site.db.put(SETTING, fresh)
                site.db.put(SEALED, serial)
            self._discard()

    def tidy(self, *, wait: bool) -> None:
        """Delete every update that holds an erased person's template. Whoever has the lock will do so too."""
        with turn(self._folder / "outbox.lock", wait=wait) as held:
            if held:
                self._discard()

    def part(self, kept: Kept, offset: int) -> Part | None:
        with suppress(OSError), (self._folder / kept.name).open("rb") as file:
            if offset < kept.size and (content := os.pread(file.fileno(), PART_BYTES, offset)):
                return Part(kept.name, kept.base, kept.serial, kept.size, offset, content)
        return None

    def _bases(self, old: list[Kept], whole: bool) -> list[int]:
        site = self._site
        places = {door.serial if door.serial >= site.floor else 0 for door in site.doors.all() if door.fleet}
        if not places:
            return []
        places |= {kept.serial for kept in old}  # where a door may have arrived since it last reported
        behind = sorted((place for place in places if 0 < place < site.serial), reverse=True)
        wants_whole = whole or 0 in places or len(site.people) <= SMALL_SITE
        return sorted({*behind[:RECENT_BASES], *behind[-1:], *[0] * wants_whole}, reverse=True)

    def _seal_one(self, base: int, forced_on: frozenset[str]) -> Kept:
        update = self._site.update_since(base)
        sealed = seal_update(update, self._site.unlock())
        if len(sealed) > UPDATE_LIMIT:
            raise DigitgateError(f"the roster is over the limit of {UPDATE_LIMIT:,} bytes that a door takes")
        name = os.urandom(8).hex() + SUFFIX
        write_whole(self._folder / name, sealed, file_mode(self._folder))
        holders = frozenset(enrolment.holder.id for enrolment in update.enrolments if enrolment.templates)
        return Kept(name, update.base, update.serial, len(sealed), holders, forced_on)

    def _discard(self) -> None:
        wanted = set()
        for kept in self.kept():
            later = self._site.people.denials(kept.serial) if kept.templates_of else ()
            if not any(denial.erased and denial.holder in kept.templates_of for denial in later):
                wanted.add(kept.name)
        try:
            for path in self._folder.iterdir():
                if SUFFIX in path.name and path.name not in wanted:  # drafts that a crash left, too
                    path.unlink(missing_ok=True)
        except OSError as error:
            raise DigitgateError(f"cannot delete old updates in {self._folder}: {error.strerror}") from error
