import re
from pathlib import Path

import pytest
from click.testing import CliRunner

import digitgate_admin
from digitgate_admin.main import main
from tests.technician.reference import PAGE, commands, page

LABELS = ("archive", "authority", "cards", "formats")  # hold texts such as "digitgate update", which are no commands
MENTION = re.compile(r"(?:['`]|sudo |: |\"|^ +)digitgate((?: [a-z][a-z-]*)+)((?: --[a-z-]+)*)", re.MULTILINE)


def test_the_reference_lists_every_command_as_it_is():
    assert PAGE.read_text() == page(), "run: python -m tests.technician.reference"


def test_every_command_has_help(run):
    for words, _ in commands():
        assert run(f"{' '.join(words[1:])} --help").stdout.startswith("Usage:")


@pytest.mark.parametrize("group", ["site", "site door", "site group", "people", "card", "model", "door"])
def test_no_summary_is_cut_short_on_a_terminal_of_80_columns(group):
    shown = CliRunner().invoke(main, [*group.split(), "--help"], terminal_width=78).stdout
    assert "..." not in shown.partition("Commands:")[2]


def test_advice_names_only_commands_and_options_that_exist():
    known = {words[1:]: command for words, command in commands()}
    package = Path(digitgate_admin.__file__).parent
    sources = [path for path in (*package.rglob("*.py"), *PAGE.parent.glob("*.md")) if path.stem not in LABELS]
    mentions = {mention for source in sources for mention in MENTION.findall(source.read_text())}
    assert len(mentions) > 20
    for words, flags in mentions:
        typed = tuple(words.split())
        fitting = [command for name, command in known.items() if name[: len(typed)] == typed[: len(name)]]
        assert fitting, f"there is no 'digitgate{words}'"
        options = {flag for option in fitting[0].params for flag in (*option.opts, *option.secondary_opts)}
        assert set(flags.split()) <= options | {"--help"}, f"digitgate{words}{flags}"
