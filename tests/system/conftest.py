from contextlib import ExitStack

import pytest

from digitgate.runtime.protocol import Apply
from digitgate_sim.site import PracticeSite
from tests.system.hands import hand
from tests.system.rig import RealDoor


@pytest.fixture
def practice():
    """A site with nobody in it."""
    return PracticeSite()


@pytest.fixture
def holder(practice):
    """Person 1, with a card. Ask for this before a door, which takes the roster as it starts."""
    return practice.enrol([hand(1, 0), hand(1, 1)])


@pytest.fixture
def start_door(practice, tmp_path):
    with ExitStack() as doors:

        def start(real=False, kind=RealDoor, **config):
            door = doors.enter_context(kind(tmp_path, keys=practice.keys, config=config, real=real))
            door.tell(Apply(practice.update()))
            return door

        yield start
        doors.close()
        if (output := tmp_path / "output.txt").exists():
            assert "Traceback" not in output.read_text()
