"""Rewrites the tables of docs/commands.md from the real command tree: `python -m tests.technician.reference`."""

import inspect
from pathlib import Path

import click

from digitgate_admin.main import main

PAGE = Path(__file__).parents[2] / "docs/commands.md"
MARK = "<!-- The rest is written by: python -m tests.technician.reference -->\n"
SHARED = {"--site", "--passphrase-file", "--scanner", "--reader", "--config"}


def commands(command=main, words=("digitgate",)):
    """Each command that can be run, by the words that name it."""
    context = click.Context(command)
    if not isinstance(command, click.Group) or command.invoke_without_command:
        yield words, command
    if isinstance(command, click.Group):
        for word in command.list_commands(context):
            if not (child := command.get_command(context, word)).hidden:
                yield from commands(child, (*words, word))


def row(words, command):
    context = click.Context(command)
    arguments = [p.make_metavar(context) for p in command.params if isinstance(p, click.Argument)]
    options = [p for p in command.params if isinstance(p, click.Option) and not p.hidden]
    flags = [max(p.secondary_opts if p.default is True else p.opts, key=len) for p in options]
    summary = " ".join(inspect.cleandoc(command.help).split("\n\n")[0].split())
    cells = [f"`{' '.join([*words[1:], *arguments])}`", summary, " ".join(f"`{f}`" for f in flags if f not in SHARED)]
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |\n"


def page():
    sections = {}
    for words, command in commands():
        sections.setdefault(f"`digitgate {words[1]}`" if words[2:] else "Single commands", []).append(
            row(words, command)
        )
    header = "| Command | Does | Options |\n|---|---|---|\n"
    tables = (f"\n## {title}\n\n{header}{''.join(rows)}" for title, rows in sections.items())
    return PAGE.read_text().partition(MARK)[0] + MARK + "".join(tables)


if __name__ == "__main__":
    PAGE.write_text(page())
