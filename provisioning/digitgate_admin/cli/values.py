"""Values typed on the command line. They are read by the same rules as the cells of a staff list."""

from datetime import date, timedelta
from importlib import import_module
from typing import Any

import click

from digitgate.errors import DigitgateError

MODES = ("card", "card-only", "badge", "fingers")
DAY_HELP = "2027-03-31, 31 March 2027, today, tomorrow, or +7 for days from today"


class Parsed(click.ParamType[Any]):
    """The parser is named, not imported, so that `--help` loads none."""

    def __init__(self, name: str, module: str, parser: str) -> None:
        self.name, self._module, self._parser = name, module, parser

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        try:
            return getattr(import_module(f"digitgate_admin.{self._module}"), self._parser)(value)
        except DigitgateError as error:
            self.fail(str(error), param, ctx)


NAME = Parsed("name", "staff_list.values", "parse_name")
GROUP = Parsed("group", "staff_list.values", "parse_group")
GROUPS = Parsed("group", "staff_list.values", "parse_groups")
STAFF_ID = Parsed("id", "staff_list.values", "parse_staff_id")
BADGE = Parsed("serial", "staff_list.values", "parse_badge")
NUMBER = Parsed("number", "staff_list.values", "parse_number")
HOURS = Parsed("hours", "site.hours", "parse_hours")
TIME_ZONE = Parsed("zone", "site.zones", "parse_zone")
DOOR_NAME = Parsed("name", "site.doors", "parse_door_name")
DESTINATION = Parsed("destination", "site.doors", "parse_destination")


def parse_day(text: str, today: date) -> date:
    from digitgate_admin.staff_list import BadValue, parse_date

    word = text.strip().lower()
    ahead = {"today": "+0", "tomorrow": "+1"}.get(word, word)
    if ahead.startswith("+") and ahead[1:].isdecimal() and len(ahead) <= 5:
        return today + timedelta(int(ahead))
    try:
        return parse_date(text)
    except BadValue as error:
        reason = str(error).partition("; ")[0] if "--dates" in str(error) else error
        raise click.UsageError(f"{reason} (days are written as {DAY_HELP})") from error
