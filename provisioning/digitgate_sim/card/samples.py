"""Cards ready to be touched: a genuine one, and those that an intruder might bring."""

import os

from digitgate.card.layout import File, application_id
from digitgate.card.record import Record, seal_record
from digitgate.vault import SiteKeys
from digitgate_admin.issuing import inspect, issue
from digitgate_sim.card.badge import VirtualBadge
from digitgate_sim.card.desfire import Size, VirtualCard


def issued(keys: SiteKeys, record: Record, size: Size = "4K") -> VirtualCard:
    card = VirtualCard(size)
    issue(card, keys, record)
    card.reset()
    return card


def cloned_serial(card: VirtualBadge) -> VirtualBadge:
    return VirtualBadge(card.serial)


def forged(keys: SiteKeys, record: Record) -> VirtualCard:
    """The best that a thief can make with a door's keys: all is right but the signature."""
    card = issued(keys, record)
    seal, body = seal_record(record, card.uid, SiteKeys(keys.site, os.urandom(32), keys.root, keys.newest))
    _overwrite(card, keys, seal.to_bytes(), body)
    return card


def copied(keys: SiteKeys, original: VirtualCard) -> VirtualCard:
    """A genuine record, byte for byte, on another card that has all the right keys."""
    record = inspect(original, keys).record
    original.reset()
    if record is None:
        raise ValueError("the card has no record to copy")
    card = issued(keys, record)
    files = original.memory.applications[application_id(keys.site)].files
    _overwrite(card, keys, bytes(files[File.SEAL].content), bytes(files[File.BODY].content))
    return card


def _overwrite(card: VirtualCard, keys: SiteKeys, seal: bytes, body: bytes) -> None:
    files = card.memory.applications[application_id(keys.site)].files
    files[File.SEAL].content[:] = seal
    files[File.BODY].content[: len(body)] = body
