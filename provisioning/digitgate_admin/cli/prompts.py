"""Questions. A script is never asked one: it is told which option gives the answer."""

import sys
from pathlib import Path

import click

from digitgate.errors import DigitgateError

SHORTEST_PASSPHRASE = 12
_PASSPHRASE_LIMIT = 4096


def is_interactive() -> bool:
    return sys.stdin is not None and sys.stdin.isatty()


def confirm(question: str, given: bool, option: str = "--yes") -> None:
    """Return only if `option` was given or the technician says yes."""
    if given:
        return
    if not is_interactive():
        raise DigitgateError(f"{question} There is no terminal to ask at: pass {option}. Nothing was changed.")
    click.confirm(question, abort=True, err=True)


def ask_passphrase(file: Path | None, prompt: str = "Site passphrase", option: str = "--passphrase-file") -> str:
    if file:
        return _read_passphrase(file)
    if not is_interactive():
        raise DigitgateError(f"this needs a passphrase, and there is no terminal to ask at: pass {option} FILE")
    return str(click.prompt(prompt, hide_input=True, err=True))


def ask_new_passphrase(file: Path | None, option: str = "--passphrase-file") -> str:
    passphrase = ask_passphrase(file, "New site passphrase", option)
    if len(passphrase) < SHORTEST_PASSPHRASE:
        raise DigitgateError(f"a passphrase needs {SHORTEST_PASSPHRASE} characters or more: try four unrelated words")
    if not file and ask_passphrase(None, "The same again") != passphrase:
        raise DigitgateError("the two passphrases differ; nothing was changed")
    return passphrase


def _read_passphrase(file: Path) -> str:
    from digitgate.files import read_limited

    try:
        return read_limited(file, _PASSPHRASE_LIMIT).decode("utf-8-sig").strip("\r\n")
    except UnicodeDecodeError as error:
        raise DigitgateError(f"{file} is not UTF-8 text: save it as UTF-8") from error
