"""Events as a table, CSV or JSON, with names and in the site's time."""

import sys
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime, tzinfo
from itertools import chain

import click
import msgspec
from msgspec.structs import astuple

from digitgate.audit import LoggedEvent
from digitgate_admin.cli.output import print_table, say


class Row(msgspec.Struct, gc=False):
    time: datetime
    clock_trusted: bool
    door: str
    outcome: str
    reason: str
    holder: str
    name: str
    user: str
    detail: str


def as_json(events: Sequence[LoggedEvent], names: Mapping[str, str], zone: tzinfo) -> None:
    click.echo(msgspec.json.encode(list(_rows(events, names, zone))))


def as_csv(events: Sequence[LoggedEvent], names: Mapping[str, str], zone: tzinfo) -> None:
    """A spreadsheet takes a time with an offset for text, so the zone has a column of its own."""
    from digitgate_admin.staff_list import write_csv

    header = ("time", "zone", *Row.__struct_fields__[1:])
    rows = (
        (row.time.replace(microsecond=0, tzinfo=None), row.time.tzname(), *astuple(row)[1:])
        for row in _rows(events, names, zone)
    )
    write_csv(sys.stdout, chain([header], rows))


def as_table(events: Sequence[LoggedEvent], names: Mapping[str, str], zone: tzinfo) -> None:
    if not events:
        say("No event matches.")
        return
    rows = (
        (
            row.time.isoformat(" ")[:19] + "?" * (not row.clock_trusted),
            row.door or "(desk)",
            row.outcome,
            row.reason,
            row.name or row.holder,
            row.user,
            row.detail,
        )
        for row in _rows(events, names, zone)
    )
    print_table(["time", "door", "outcome", "reason", "person", "by", "detail"], rows)
    doubt = not all(event.trusted for event in events)
    say(f"Times are in {zone}." + " Those marked ? come from a clock that was not trusted." * doubt)


def _rows(events: Sequence[LoggedEvent], names: Mapping[str, str], zone: tzinfo) -> Iterator[Row]:
    for e in events:
        time = datetime.fromtimestamp(e.time, zone)
        yield Row(time, e.trusted, e.door, e.outcome, e.reason, e.holder, names.get(e.holder, ""), e.user, e.detail)
