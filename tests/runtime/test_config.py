import pytest
from click.testing import CliRunner

from digitgate.access.roster import Mode
from digitgate.config import ConfigError, load_config, load_pins
from digitgate.errors import DigitgateError
from digitgate.runtime.main import main

GOOD = 'name = "front"\n[pins]\nstrike = { pin = 17, unlocks_when = "high" }\n'


@pytest.fixture
def file(tmp_path):
    def write(content):
        path = tmp_path / "door.toml"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


def test_default_door_requires_a_genuine_card(file):
    assert load_config(file(GOOD)).modes == {Mode.CARD, Mode.CARD_ONLY}


def test_file_saved_on_windows_reads_the_same(file):
    assert load_config(file(GOOD.replace("\n", "\r\n").encode("utf-8-sig"))) == load_config(file(GOOD))


def test_every_wrong_or_unknown_setting_is_named_at_once(file):
    wrong = """
        name = "Front Door"
        modes = ["cards"]
        colour = "red"
        reader = "ACS"
        [timing]
        unlok = 5
        settle = "1s"
        held_open = nan
        [pins]
        strike = { pin = 17 }
        fire = { pin = -1, active_when = "low" }
    """
    with pytest.raises(ConfigError) as raised:
        load_config(file(wrong))
    named = dict(line.strip().replace(" =", ":", 1).split(": ", 1) for line in str(raised.value).splitlines()[1:])
    timing, fire = {"timing.unlok", "timing.settle", "timing.held_open"}, {"pins.fire.pin", "pins.fire.active_when"}
    assert set(named) == {"name", "modes", "colour", "reader", "pins.strike.unlocks_when"} | timing | fire
    assert "is it unlock?" in named["timing.unlok"]
    assert "badge, card, card-only, fingers" in named["modes"]
    assert "closed, open" in named["pins.fire.active_when"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "name: missing"),
        ('name = "front"\n[pins]', "pins.strike: missing"),
        (GOOD + "green = 17", "both on pin 17"),
        ('modes = ["fingers"]\n' + GOOD, "needs pins.presence"),
        ("modes = []\n" + GOOD, "at least one"),
        (GOOD + '[paths]\nstate = "state"', "full path"),
        (GOOD + "[timing]\nunlock = 3600", "timing.unlock"),
        (GOOD + "red = \n", "line 4"),
        (GOOD.encode("utf-16"), "save it as UTF-8"),
        ("a = " + "[" * 5000, "not valid TOML"),
        ("#" * 200_000, "over the limit"),
    ],
    ids=lambda value: str(value)[-20:],
)
def test_wrong_config_names_its_cause(file, content, cause):
    with pytest.raises(DigitgateError, match=cause):
        load_config(file(content))


def test_door_can_be_locked_though_the_rest_of_its_config_is_wrong(file):
    assert load_pins(file(GOOD + "green = 17\nbell = 3\n[timing]\nunlock = -1")).strike.pin == 17


def test_check_exits_0_or_1_without_a_traceback(file, tmp_path):
    def check(path):
        return CliRunner().invoke(main, ["--config", str(path), "--check"], catch_exceptions=False)

    assert check(file(GOOD)).exit_code == 0
    assert check(file(GOOD + "bell = 3")).exit_code == 1
    assert "No such file" in check(tmp_path / "absent.toml").stderr
