"""The options of every command that works on a site."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from digitgate.errors import DigitgateError
from digitgate_admin.cli.interrupts import end_cleanly_on_hangup
from digitgate_admin.cli.prompts import ask_passphrase

if TYPE_CHECKING:
    from digitgate_admin.site import Site

Command = Callable[..., Any]
DEFAULT_SITE = "/var/lib/digitgate-site"

json_option = click.option("--json", "as_json", is_flag=True, help="Report as JSON.")
yes_option = click.option("--yes", "-y", is_flag=True, help="Do not ask for confirmation.")


def _remember(ctx: click.Context, option: click.Parameter, value: Path | None) -> None:
    ctx.meta[f"digitgate.{option.name}"] = value


def site_options(command: Command) -> Command:
    """Add --site and --passphrase-file, for `open_site` to use."""
    shared: dict[str, Any] = {"expose_value": False, "callback": _remember, "show_envvar": True}
    folder = click.option(
        "--site",
        type=click.Path(file_okay=False, readable=False, path_type=Path),
        default=DEFAULT_SITE,
        envvar="DIGITGATE_SITE",
        show_default=True,
        help="The site's folder.",
        **shared,
    )
    passphrase = click.option(
        "--passphrase-file",
        type=click.Path(dir_okay=False, path_type=Path),
        envvar="DIGITGATE_PASSPHRASE_FILE",
        help="Read the passphrase here, if it is needed.",
        **shared,
    )
    return folder(passphrase(command))


def site_folder() -> Path:
    folder: Path = click.get_current_context().meta["digitgate.site"]
    return folder


def passphrase_file() -> Path | None:
    file: Path | None = click.get_current_context().meta["digitgate.passphrase_file"]
    return file


def open_site() -> "Site":
    """Raises `NoSite`. The site is closed when the command ends."""
    from digitgate_admin.site import Site
    from digitgate_admin.site.retention import apply_if_due

    ctx = click.get_current_context()
    ctx.with_resource(end_cleanly_on_hangup())
    site = ctx.with_resource(Site(site_folder(), functools.partial(ask_passphrase, passphrase_file())))
    ctx.call_on_close(lambda: _warn(site.unsettled))
    site.settle()
    try:
        apply_if_due(site)
    except DigitgateError as error:
        _warn([f"the retention limits were not applied: {error}"])
    return site


def _warn(troubles: list[str]) -> None:
    for trouble in troubles:
        click.echo(f"Warning: {trouble}", err=True)


def with_site(command: Command) -> Command:
    """Pass the open site as the first argument."""

    @functools.wraps(command)
    def run(*args: Any, **options: Any) -> Any:
        site = open_site()
        serial = site.serial
        try:
            return command(site, *args, **options)
        except (KeyboardInterrupt, click.Abort):
            if site.serial != serial:
                click.echo("The change is saved, but doors may lack it: run 'digitgate site push'.", err=True)
            raise

    return site_options(run)
