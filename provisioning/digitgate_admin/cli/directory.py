"""The site, for commands that also work on a door that has none."""

import re
from typing import TYPE_CHECKING

import click

from digitgate.audit import printable
from digitgate.errors import DigitgateError
from digitgate_admin.cli.options import open_site, site_folder

if TYPE_CHECKING:
    from digitgate_admin.site import Site

HOLDER_ID = re.compile(r"[0-9a-f]{16}")


def site_at_hand() -> "Site | None":
    """A folder that was named with --site must hold one."""
    from digitgate_admin.site.folder import has_site

    named = click.get_current_context().get_parameter_source("site") is click.core.ParameterSource.COMMANDLINE
    return open_site() if named or has_site(site_folder()) else None


def holder_id(who: str, site: "Site | None") -> str:
    """An id stands for itself, since the log outlives those who were erased."""
    if HOLDER_ID.fullmatch(holder := who.strip().lower()):
        return holder
    if site is None:
        raise DigitgateError(f"a door knows no names: give the id of '{printable(who)}', or run this where the site is")
    return site.people.find(who).id
