from datetime import UTC, datetime

import pytest

from digitgate.runtime import clock
from digitgate.runtime.clock import Clock, chip_agrees

NOW = datetime(2027, 1, 4, tzinfo=UTC).timestamp()


class Board:
    def __init__(self, wall=NOW, vouched=True):
        self.wall, self.vouched = wall, vouched
        self.clock = Clock(lambda: self.wall, lambda _: self.vouched)


@pytest.fixture(autouse=True)
def ask_every_time(monkeypatch):
    monkeypatch.setattr(clock, "RECHECK", 0)


def test_plausible_time_is_not_trusted_until_vouched_for_and_then_stays_trusted_offline():
    board = Board(vouched=False)
    assert not board.clock.trusted
    board.vouched = True
    assert board.clock.now().wall == datetime(2027, 1, 4, tzinfo=UTC)
    board.vouched = False
    assert board.clock.trusted


@pytest.mark.parametrize("jump", [-3e8, -3600, 3600, 3e8])
def test_jump_that_nothing_vouches_for_ends_the_trust(jump):
    board = Board()
    assert board.clock.trusted
    board.wall, board.vouched = NOW + jump, False
    assert not board.clock.trusted


@pytest.mark.parametrize("wall", [0, 946684800, 1e10])
def test_plainly_wrong_time_is_not_trusted_whoever_vouches(wall):
    assert not Board(wall).clock.trusted


@pytest.mark.parametrize(("reading", "agrees"), [(f"{NOW + 2:.0f}\n", True), ("12\n", False), ("", False)])
def test_clock_chip_vouches_only_for_its_own_time(tmp_path, reading, agrees):
    (tmp_path / "rtc0").mkdir()
    (tmp_path / "rtc0" / "since_epoch").write_text(reading)
    assert chip_agrees(NOW, tmp_path) == agrees
