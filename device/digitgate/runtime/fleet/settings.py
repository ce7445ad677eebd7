"""The `[fleet]` section of a door's config. Times are in seconds."""

import re
from typing import Annotated

from msgspec import Meta, Struct

DEFAULT_PORT = 8883
Port = Annotated[int, Meta(ge=1, le=65535)]
_NAME = r"(?=.{1,253}\Z)([\w-]{1,63}\.)*[\w-]{1,63}\.?"  # or an IPv4 address
_IPV6 = r"([0-9a-fA-F]{0,4}:){2,7}[0-9a-fA-F.]{0,15}(%[\w.-]{1,15})?"


class FleetSettings(Struct, frozen=True):
    broker: str
    port: Port = DEFAULT_PORT
    heartbeat: Annotated[float, Meta(ge=0.1, le=600)] = 30  # between reports, while nothing happens
    alarm_after: Annotated[float, Meta(ge=0.3, le=30 * 86400)] = 3600  # without an answer from the site

    def __post_init__(self) -> None:
        check_broker(self.broker)
        if self.alarm_after < 2 * self.heartbeat:
            raise ValueError("alarm_after must be at least twice the heartbeat")


def check_broker(host: str) -> None:
    if not re.fullmatch(f"{_NAME}|{_IPV6}", host, re.ASCII):
        raise ValueError(f"broker {host!r} is not a host name or an address: give it with no mqtts:// and no port")
