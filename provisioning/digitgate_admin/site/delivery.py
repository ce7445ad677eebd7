"""Bringing doors up to date, and saying which have not confirmed."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module

from msgspec import Struct

from digitgate.access.roster import Denial
from digitgate.audit import LoggedEvent, printable
from digitgate.errors import DigitgateError
from digitgate.runtime.protocol import (
    MOST_EVENTS,
    Apply,
    Deny,
    DoorStatus,
    EventsAfter,
    ListDenials,
    SetLockdown,
    Status,
)
from digitgate.update import seal_update
from digitgate_admin.control import DoorConnection, DoorRefused
from digitgate_admin.site.doors import Door
from digitgate_admin.site.hearing import hear
from digitgate_admin.site.reach import reach
from digitgate_admin.site.site import Site

GREETING, LOADING = 30, 600  # seconds: for SSH to log in, and for a door to take the largest update
_AT_ONCE = 8


class Receipt(Struct, frozen=True):
    door: str
    problem: str = ""  # why it has not confirmed; safe to print


def deliver(site: Site, doors: Sequence[Door] | None = None, *, whole: bool = False) -> list[Receipt]:
    """Send each door all that it lacks if the site is unlocked, and otherwise all that needs no signature."""
    doors = site.doors.all() if doors is None else doors
    return _by_any_route(site, doors, lambda door: _visit(site, door, whole), "deliver", whole)


def listen(site: Site, doors: Sequence[Door]) -> list[Receipt]:
    """Hear what each door holds, and send it nothing."""

    def ask(door: Door) -> None:
        with reach(door) as connection:
            greet(site, door, connection)

    return _by_any_route(site, doors, ask, "survey")


def _by_any_route(
    site: Site, doors: Sequence[Door], visit: Callable[[Door], None], errand: str, *options: object
) -> list[Receipt]:
    """A fleet door that does not confirm is visited at its own address, so that a dead broker holds up nothing."""
    direct = visit_each([door for door in doors if not door.fleet], visit)
    brokered = through_fleet(errand, site, [door for door in doors if door.fleet], *options)
    problems = {receipt.door: receipt.problem for receipt in (*direct, *brokered)}
    missed = [door for door in doors if door.fleet and problems[door.name] and (door.ssh or door.socket)]
    for again in visit_each(missed, visit):
        if again.problem != (first := problems[again.door]):
            problems[again.door] = again.problem and f"{first}; at its own address: {again.problem}"
    return [Receipt(*each) for each in sorted(problems.items())]


def lacks_denials(site: Site, door: Door) -> bool:
    lockdown = site.lockdown
    ordered = bool(lockdown and lockdown.on and lockdown.serial > door.denied)
    return ordered or bool(site.db.one("SELECT 1 FROM denials WHERE serial > ? LIMIT 1", door.denied))


def lacks(site: Site, door: Door) -> list[str]:
    """What the door has not confirmed. Denials that reached it unsigned need no update after them."""
    granting = "SELECT 1 FROM people WHERE serial > 0 AND serial > ? LIMIT 1"
    lifted = site.lockdown.serial if site.lockdown and not site.lockdown.on else 0
    settings = max(site.db.changed_at("rules"), site.db.changed_at("activation"), lifted, 1)
    wanting = {
        "denials": lacks_denials(site, door),
        "keys": door.key_versions != site.keyring.versions,
        "roster": door.serial < settings or bool(site.db.one(granting, door.serial)),
    }
    return [what for what, wanted in wanting.items() if wanted]


def visit_each(doors: Sequence[Door], errand: Callable[[Door], object]) -> list[Receipt]:
    def visit(door: Door) -> Receipt:
        try:
            errand(door)
        except DigitgateError as error:
            return Receipt(door.name, printable(str(error)))
        return Receipt(door.name)

    with ThreadPoolExecutor(_AT_ONCE) as pool:
        return list(pool.map(visit, doors))


def greet(site: Site, door: Door, connection: DoorConnection) -> tuple[Door, DoorStatus, list[Denial]]:
    status = connection.ask(Status(), DoorStatus, GREETING)
    try:
        denials = connection.ask(ListDenials(), list[Denial], GREETING)
    except DoorRefused:  # its store is damaged, and the whole roster will mend it
        denials = []
    return hear(site, door.name, status, denials), status, denials


def collect_events(site: Site) -> list[Receipt]:
    """Add to the site's log what each door outside the fleet has logged since the last time."""
    doors = site.doors.all()
    receipts = visit_each([door for door in doors if not door.fleet], lambda door: _collect(site, door))
    return receipts + through_fleet("collected", site, [door for door in doors if door.fleet])


def _collect(site: Site, door: Door) -> None:
    with reach(door) as connection:
        door, _, _ = greet(site, door, connection)
        _require_trust(door)
        _catch_up(site, door, connection)


def _require_trust(door: Door) -> None:
    if door.is_doubted():
        raise DigitgateError(door.doubt)


def _catch_up(site: Site, door: Door, connection: DoorConnection) -> None:
    last = site.log.last_from(door.name)
    while True:
        events = connection.ask(EventsAfter(last), list[LoggedEvent], GREETING)
        site.log.add(event for event in events if event.door == door.name)
        if len(events) < MOST_EVENTS or events[-1].id == last:
            return
        last = events[-1].id


def _visit(site: Site, door: Door, whole: bool) -> None:
    with reach(door) as connection:
        door, _, known = greet(site, door, connection)
        _deny(site, door, connection, known)
        _require_trust(door)
        if site.is_unlocked:
            _sign(site, door, connection, whole)


def _deny(site: Site, door: Door, connection: DoorConnection, known: list[Denial]) -> None:
    """These go first and unsigned, so that nothing which is wrong with keys or models can hold them up."""
    with site.db.transaction(write=False):
        serial, denials, lockdown = site.serial, site.people.denials(), site.lockdown
    held = {denial.holder: denial for denial in known}
    if lockdown and lockdown.on and lockdown.serial > door.denied:
        connection.tell(SetLockdown(True, relayed=True))
    if missing := tuple(d for d in denials if d.holder not in held or d.merged(held[d.holder]) != held[d.holder]):
        connection.tell(Deny(missing), LOADING)
    site.doors.update(door.name, denied=serial)


def _sign(site: Site, door: Door, connection: DoorConnection, whole: bool) -> None:
    if door.ahead:
        raise DigitgateError(
            "its roster came from a newer copy of the site: use that copy, "
            "or overrule it with 'digitgate site push --whole'"
        )
    if site.keyring.newest in door.key_versions and (whole or door.serial != site.serial):
        _update(site, door, connection, whole)
    if door.key_versions != site.keyring.versions:
        raise DigitgateError("it does not hold the site's current keys")


def _update(site: Site, door: Door, connection: DoorConnection, whole: bool) -> None:
    update = site.update_since(0 if whole else door.serial)
    try:
        connection.tell(Apply(seal_update(update, site.unlock())), LOADING)
    except DoorRefused:
        # Another technician's push may have got there first, with this change in it.
        if connection.ask(Status(), DoorStatus).serial < update.serial + whole:
            raise
    hear(site, door.name, connection.ask(Status(), DoorStatus))


def through_fleet(errand: str, site: Site, doors: list[Door], *options: object) -> list[Receipt]:
    """The fleet is built on the site, and needs an extra, so it is looked up only when a door belongs to it."""
    if not doors:
        return []
    try:
        receipts: list[Receipt] = getattr(import_module("digitgate_admin.fleet.delivery"), errand)(
            site, doors, *options
        )
    except ModuleNotFoundError:
        return [Receipt(door.name, "this machine lacks digitgate's 'fleet' extra") for door in doors]
    except DigitgateError as error:
        return [Receipt(door.name, printable(str(error))) for door in doors]
    return receipts
