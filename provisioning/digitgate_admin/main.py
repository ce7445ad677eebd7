"""The `digitgate` command. A command's module is imported only when it runs, so that `--help` is instant."""

import io
import sys
from importlib import import_module

import click

from digitgate.errors import DigitgateError

COMMANDS = {
    "demo": "Run a whole door on virtual devices.",
    "site": "Set up a site; its keys, doors, groups and backups.",
    "people": "Add, enrol, import, suspend and erase people.",
    "card": "Issue, show, revoke and wipe cards.",
    "model": "Install, activate and roll back recognition models.",
    "door": "See and operate the door on this machine.",
    "log": "Show who came in, and what went wrong.",
    "fleet": "Run many doors through an MQTT broker.",
    "doctor": "Check this door, and say how to fix each fault.",
    "inspect": "Draw what the finger locator sees in an image.",
    "calibrate": "Train a model and set its thresholds from a folder of scans.",
    "evaluate": "Measure error rates on a folder of scans.",
}
EXTRAS = {"jinja2": "lab", "matplotlib": "lab", "scipy": "lab", "sklearn": "lab", "paho": "fleet"}


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = getattr(import_module(f"digitgate_admin.commands.{cmd_name}"), cmd_name)
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except DigitgateError as error:
            raise click.ClickException(str(error)) from error
        except OSError as error:
            if error.filename is None:
                raise
            raise click.ClickException(f"cannot use {error.filename}: {error.strerror}") from error
        except ModuleNotFoundError as error:
            extra = EXTRAS.get((error.name or "").partition(".")[0])
            if extra is None:
                raise
            raise click.ClickException(
                f"this needs the '{extra}' extra: run pip install '.[{extra}]' in digitgate's source folder"
            ) from error


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="digitgate")
def main() -> None:
    """Run a site whose doors open for a card and four fingers."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # an SSH login may bring a locale that cannot spell a holder's name
        sys.stdout.reconfigure(encoding="utf-8", errors=sys.stdout.errors)
