"""The `[fleet]` section of a door's config."""

from msgspec import Struct


class FleetSettings(Struct, frozen=True):
    broker: str
