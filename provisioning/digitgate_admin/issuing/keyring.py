"""Every value that a key on one of the site's cards may have, by version, the newest first."""

from msgspec.structs import replace

from digitgate.card.layout import card_key, read_key
from digitgate.vault import DoorKeys, SiteKeys

FACTORY = 0
FACTORY_KEY = bytes(16)


class Keyring:
    def __init__(self, keys: SiteKeys) -> None:
        self.keys = keys
        self.every_generation: DoorKeys = replace(keys, oldest=1).for_door("desk")

    def identify(self) -> dict[int, bytes]:
        return {each.version: each.identify for each in self.every_generation.generations} | {FACTORY: FACTORY_KEY}

    def read(self, uid: bytes) -> dict[int, bytes]:
        keys = {each.version: read_key(each, self.keys.site, uid) for each in self.every_generation.generations}
        return keys | {FACTORY: FACTORY_KEY}

    def write(self, uid: bytes) -> dict[int, bytes]:
        return self._desk_only("card write", uid)

    def card_master(self, uid: bytes) -> dict[int, bytes]:
        return self._desk_only("card master", uid)

    def _desk_only(self, purpose: str, uid: bytes) -> dict[int, bytes]:
        keys = {
            version: card_key(self.keys.derive(f"{purpose} {version}", 16), self.keys.site, uid)
            for version in range(self.keys.newest, 0, -1)
        }
        return keys | {FACTORY: FACTORY_KEY}
