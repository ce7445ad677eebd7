"""Results to standard output, progress to standard error. Text from outside stays text."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from digitgate_admin.site import Site
    from digitgate_admin.site.delivery import Receipt


def say(message: str) -> None:
    click.echo(message, err=True)


def print_json(value: object) -> None:
    click.echo(as_json_text(value))


def as_json_text(value: object) -> str:
    """Takes structs, dates and enums too."""
    import json

    import msgspec

    return msgspec.json.format(json.dumps(msgspec.to_builtins(value)))


def cell(value: object) -> str:
    if value is None:
        return ""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, datetime):
        return f"{value:%Y-%m-%d %H:%M:%S}"
    if isinstance(value, tuple | list):
        return ", ".join(map(cell, value))
    text = value.hex(":").upper() if isinstance(value, bytes) else str(value)
    if text.isprintable():
        return text
    from digitgate.audit import printable

    return printable(text)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Plain columns that never wrap, so that grep finds a whole row."""
    lines = [[title.upper() for title in header], *([cell(value) for value in row] for row in rows)]
    widths = [max(map(_width, column)) for column in zip(*lines, strict=True)]
    padded = (
        "  ".join(text + " " * (width - _width(text)) for text, width in zip(line, widths, strict=True)).rstrip()
        for line in lines
    )
    click.echo("\n".join(padded))


def print_rows(rows: Sequence[Mapping[str, object]], as_json: bool, empty: str) -> None:
    if as_json:
        print_json(rows)
    elif rows:
        print_table([key.replace("_", " ") for key in rows[0]], (list(row.values()) for row in rows))
    else:
        say(empty)


def print_fields(fields: Mapping[str, object], as_json: bool) -> None:
    if as_json:
        print_json(fields)
        return
    width = max(map(len, fields)) + 1
    for key, value in fields.items():
        if text := cell(value):
            click.echo(f"{key.replace('_', ' ') + ':':{width}} {text}")


def push_changes(site: "Site") -> None:
    """Deliver to every door, name each that has not confirmed, and exit 1 unless all have."""
    from digitgate_admin.site.delivery import deliver

    report_receipts(deliver(site))


def push_if_behind(site: "Site") -> None:
    """For a command that found nothing new for doors: it may be the repeat of one that a door missed."""
    from digitgate_admin.site.delivery import lacks

    if behind := [door.name for door in site.doors.all() if "roster" in lacks(site, door)]:
        say(f"An earlier change has NOT been confirmed by {', '.join(behind)}.")
        site.unlock()
        push_changes(site)


def report_receipts(receipts: Sequence["Receipt"]) -> None:
    say_receipts(receipts)
    if any(receipt.problem for receipt in receipts):
        raise click.ClickException("the change is saved, but not every door has it: repeat with 'digitgate site push'")


def say_receipts(receipts: Sequence["Receipt"]) -> None:
    failed = [receipt for receipt in receipts if receipt.problem]
    if confirmed := [receipt.door for receipt in receipts if not receipt.problem]:
        say(f"Confirmed by {', '.join(confirmed) if len(confirmed) <= 10 else f'{len(confirmed)} doors'}.")
    for receipt in failed:
        say(f"Door {receipt.door} has NOT confirmed: {receipt.problem}")


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)
