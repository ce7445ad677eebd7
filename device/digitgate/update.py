"""The signed, versioned, encrypted message that carries changes from the site to its doors, by any route."""

from collections.abc import Callable, Iterator
from typing import TypeVar

from cryptography.hazmat.primitives.hashes import SHA256, Hash
from msgspec import Raw, Struct
from msgspec.structs import replace

from digitgate.access.roster import Denial, Holder
from digitgate.access.schedule import Rules
from digitgate.errors import DigitgateError
from digitgate.formats import pack, unpack
from digitgate.sealing import decrypt, encrypt
from digitgate.vault import SIGNATURE_BYTES, DoorKeys, SiteKeys

T = TypeVar("T")
FORMAT = 1
UPDATE_LIMIT = 400_000_000  # bytes: 100,000 people with two stored templates each take about 250 MB
ROWS_AT_ONCE = 100


class UpdateRefused(DigitgateError):
    pass


class Enrolment(Struct, frozen=True, omit_defaults=True, array_like=True, gc=False):
    holder: Holder
    templates: tuple[bytes, ...] = ()  # those that are not on a card


class Activation(Struct, frozen=True):
    """The models that doors run. Each is a built-in model's name, or the `fingerprint` of a model file."""

    active: str = "crease"
    kept: tuple[str, ...] = ()  # older ones that issued cards still depend on


class Lockdown(Struct, frozen=True):
    serial: int  # of the change that gave this order: a door obeys each order once
    on: bool


class Update(Struct, frozen=True, omit_defaults=True):
    """All that changed after `base`, up to `serial`. With base 0 it is the whole roster, and replaces the door's."""

    serial: int
    base: int = 0
    enrolments: tuple[Enrolment, ...] = ()
    denials: tuple[Denial, ...] = ()
    rules: Rules | None = None
    activation: Activation | None = None
    models: tuple[bytes, ...] = ()  # the model files that `activation` names and the door may lack
    lockdown: Lockdown | None = None


class _Rows(Struct):
    """An update's long lists, not yet decoded."""

    enrolments: list[Raw] = []
    denials: list[Raw] = []


def fingerprint(content: bytes | memoryview) -> str:
    digest = Hash(SHA256())
    digest.update(content)
    return digest.finalize().hex()


def _statement(body: bytes | memoryview) -> bytes:
    return f"digitgate update {fingerprint(body)}".encode()


def seal_update(update: Update, keys: SiteKeys) -> bytes:
    header = bytes([FORMAT, keys.newest])
    body = header + encrypt(keys.generation(keys.newest).update, pack(update), header)
    return body + keys.sign(_statement(body))


def open_update(sealed: bytes, keys: DoorKeys, give_way: Callable[[], None] = lambda: None) -> Update:
    if len(sealed) > UPDATE_LIMIT:
        raise UpdateRefused(f"the update is over the limit of {UPDATE_LIMIT:,} bytes")
    body, signature = memoryview(sealed)[:-SIGNATURE_BYTES], sealed[-SIGNATURE_BYTES:]
    if not keys.signed(signature, _statement(body)):
        raise UpdateRefused("the update is cut short, altered, or not signed by this door's site")
    if body[0] != FORMAT:
        raise UpdateRefused("the update is from a newer digitgate: upgrade this door")
    generation = keys.generation(body[1])
    if generation is None:
        raise UpdateRefused(f"the update needs key version {body[1]}, which this door lacks: push the site's keys")
    return _decode(decrypt(generation.update, body[2:], sealed[:2], "the update"), give_way)


def _decode(plain: bytes, give_way: Callable[[], None]) -> Update:
    """A few rows at a time, since the decoder stops every other thread while it runs."""

    def each(rows: list[Raw], kind: type[list[T]]) -> Iterator[T]:
        for start in range(0, len(rows), ROWS_AT_ONCE):
            give_way()
            yield from unpack(pack(rows[start : start + ROWS_AT_ONCE]), kind, "the update")

    rows = unpack(plain, _Rows, "the update")
    rest = unpack(plain, dict[str, Raw], "the update") | {"enrolments": (), "denials": ()}
    return replace(
        unpack(pack(rest), Update, "the update"),
        enrolments=tuple(each(rows.enrolments, list[Enrolment])),
        denials=tuple(each(rows.denials, list[Denial])),
    )
