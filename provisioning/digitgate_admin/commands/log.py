"""`digitgate log`."""

import click

from digitgate.access.reports import Outcome
from digitgate_admin.cli.options import json_option, site_options
from digitgate_admin.cli.output import say

SCREENFUL = 50
MOST_EVENTS = 10**9


@click.command()
@click.option("--person", "-p", "people", multiple=True, metavar="WHO", help="A name or an id. Repeat it for several.")
@click.option(
    "--outcome",
    "-o",
    "outcomes",
    multiple=True,
    type=click.Choice([str(outcome) for outcome in Outcome], case_sensitive=False),
    help="Repeat it for several.",
)
@click.option("--reason", metavar="WORD", help="As in the log's own column, such as no-match.")
@click.option("--door", "-d", "doors", multiple=True, metavar="NAME", help="Repeat it for several.")
@click.option("--since", metavar="TIME", help="From the start of TIME.")
@click.option("--until", metavar="TIME", help="To the end of TIME.")
@click.option("--on", metavar="DAY", help="One day, or one month.")
@click.option(
    "--limit",
    "-n",
    type=click.IntRange(0, MOST_EVENTS),
    metavar="N",
    help=f"Only the newest N; 0 is all. A table with no --since or --on shows {SCREENFUL}.",
)
@click.option("--csv", "as_csv", is_flag=True, help="Report as CSV, for a spreadsheet.")
@json_option
@click.option("--collect/--no-collect", default=True, help="Whether to fetch new events from the site's doors first.")
@site_options
def log(
    people: tuple[str, ...],
    outcomes: tuple[str, ...],
    reason: str | None,
    doors: tuple[str, ...],
    since: str | None,
    until: str | None,
    on: str | None,
    limit: int | None,
    as_csv: bool,
    as_json: bool,
    collect: bool,
) -> None:
    """Show who came in, what went wrong and who changed what, oldest first.

    Where the site is, this covers every door and adds names; on a door, it covers that door. Times are in the site's
    time zone, and are written like friday, yesterday 14:30, 2027-01-04, 2027-01, or 2h for two hours ago.

    \b
    digitgate log --on friday --outcome granted
    digitgate log --person "Ada Lovelace" --since 30d --csv > ada.csv
    """
    from datetime import datetime

    from digitgate.audit import Query, printable
    from digitgate_admin.cli.directory import holder_id, site_at_hand
    from digitgate_admin.cli.times import BadTime, parse_period
    from digitgate_admin.log import output
    from digitgate_admin.log.sources import DoorLog, SiteLog

    if as_csv and as_json:
        raise click.UsageError("choose --csv or --json, not both")
    if on is not None and (since, until) != (None, None):
        raise click.UsageError("--on stands alone; for part of a day, use --since 'friday 9:00' --until 'friday 12:00'")
    since, until = (since, until) if on is None else (on, on)
    site = site_at_hand()
    source = SiteLog(site) if site else DoorLog()
    now = datetime.now(source.zone)
    try:
        start = None if since is None else parse_period(since, now).start
        end = None if until is None else parse_period(until, now).end
    except BadTime as error:
        raise click.UsageError(str(error)) from error
    if start is not None and end is not None and start >= end:
        raise click.UsageError("--on takes a whole day or month" if on else "--since must be earlier than --until")
    if limit is None and start is None and not (as_csv or as_json):
        limit = SCREENFUL
    query = Query(
        tuple(holder_id(who, site) for who in people),
        tuple(map(Outcome, outcomes)),
        tuple(printable(door.strip().lower()) for door in doors),
        reason and printable(reason.strip().lower()),
        start,
        end,
        limit + 1 if limit else None,
    )
    events = source.find(query, collect)
    shown = events[-limit:] if limit else events
    names = site.people.names(event.holder for event in shown) if site else {}
    write = output.as_json if as_json else output.as_csv if as_csv else output.as_table
    write(shown, names, source.zone)
    if len(shown) < len(events):
        say(f"These are the newest {len(shown):,}. For earlier ones, use --since or --limit.")
