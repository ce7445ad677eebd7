"""Where people's calibration scans were put."""

from collections.abc import Iterable

from msgspec import Struct

from digitgate_admin.site.person import Consent
from digitgate_admin.site.site import Site

SETTING = "calibration scans"


class Collection(Struct, frozen=True):
    holder: str
    folder: str  # of this person's scans alone
    consent: Consent


def all_collections(site: Site) -> list[Collection]:
    return site.db.get(SETTING, list[Collection], list[Collection]())


def collections_of(site: Site, holder: str) -> list[Collection]:
    """They outlast an erasure, which cannot reach the files and so must list them."""
    return [collection for collection in all_collections(site) if collection.holder == holder]


def note_collections(site: Site, collections: Iterable[Collection]) -> None:
    by_folder = {collection.folder: collection for collection in (*all_collections(site), *collections)}
    site.db.put(SETTING, list(by_folder.values()))
