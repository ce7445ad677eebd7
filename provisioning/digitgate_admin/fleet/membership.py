"""Which doors belong to the fleet. This lives in the site's database, and so in its backups."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from digitgate.errors import DigitgateError
from digitgate.memory_file import memory_file
from digitgate.runtime.fleet.credential import Credential, door_of
from digitgate_admin.fleet.authority import Authority, new_authority_key
from digitgate_admin.site import Door, Site

SETTING = "fleet"
COLLECTOR = "site"  # to the broker. No door has this identity, since theirs hold a dot


class Broker(Struct, frozen=True):
    host: str
    port: int
    listen: str = ""  # the address that it binds; empty for all of them


class Member(Struct, frozen=True):
    identity: str
    link_key: bytes

    def __repr__(self) -> str:
        return f"<Member {self.identity}>"


class Fleet(Struct, frozen=True):
    broker: Broker
    authority_key: bytes
    members: dict[str, Member] = {}  # by door
    retired: tuple[str, ...] = ()  # identities

    def __repr__(self) -> str:
        return f"<Fleet of {len(self.members)}>"

    @property
    def authority(self) -> Authority:
        return Authority(self.authority_key)

    def without(self, name: str) -> "Fleet":
        gone = [member.identity for door, member in self.members.items() if door == name]
        members = {door: member for door, member in self.members.items() if door != name}
        return replace(self, members=members, retired=(*self.retired, *gone))


def certificate_number(identity: str) -> int:
    return int(identity.partition(".")[2], 16)


def find_fleet(site: Site) -> Fleet | None:
    return site.db.get(SETTING, Fleet, None)


def fleet_of(site: Site) -> Fleet:
    if fleet := find_fleet(site):
        return fleet
    raise DigitgateError("this site has no fleet yet: run 'sudo digitgate fleet init HOST'")


def set_broker(site: Site, broker: Broker) -> None:
    """A fleet that exists keeps its authority and its doors."""
    with site.change():
        fleet = find_fleet(site) or Fleet(broker, new_authority_key())
        site.db.put(SETTING, replace(fleet, broker=broker))
        site.audit("fleet-broker", detail=f"{broker.host}, port {broker.port}")


def new_member(site: Site, name: str) -> tuple[Member, bytes]:
    """With its `fleet.pem`, of which the site keeps no copy. It counts for nothing until `admit`."""
    identity = f"{name}.{os.urandom(8).hex()}"
    pem = fleet_of(site).authority.issue(identity, certificate_number(identity))
    return Member(identity, Credential.parse(pem, identity).link_key(site.unlock().for_door(name))), pem


def admit(site: Site, member: Member) -> None:
    """Whatever had this door's name before is retired."""
    name = door_of(member.identity)
    with site.change():
        fleet = fleet_of(site).without(name)
        site.db.put(SETTING, replace(fleet, members={**fleet.members, name: member}))
        site.doors.put(replace(site.doors.get(name) or Door(name), fleet=True))
        site.audit("fleet-joined", detail=f"door {name}")


def retire(site: Site, name: str) -> str:
    """Returns the identity that it had. A door that was retired before stays so."""
    with site.change():
        fleet = fleet_of(site)
        if name in fleet.members:
            fleet = fleet.without(name)
            site.db.put(SETTING, fleet)
            site.doors.remove(name)
            site.audit("fleet-retired", detail=f"door {name}")
    for identity in reversed(fleet.retired):
        if door_of(identity) == name:
            return identity
    raise DigitgateError(f"no door {name!r} has joined the fleet: see 'digitgate fleet status'")


def working_folder(site: Site) -> Path:
    """For what can be made again. It is shared as the site's folder is."""
    folder = site.folder / "fleet"
    try:
        if not folder.is_dir():
            folder.mkdir(0o700, exist_ok=True)
            folder.chmod(site.folder.stat().st_mode)
    except OSError as error:
        raise DigitgateError(f"cannot create {folder}: {error.strerror}") from error
    return folder


@contextmanager
def in_memory(pem: bytes) -> Iterator[Path]:
    """`ssl` loads keys only by path."""
    with memory_file("credential") as file:
        file.write(pem)
        file.flush()
        yield Path(f"/proc/self/fd/{file.fileno()}")
