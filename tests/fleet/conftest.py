import pytest

from digitgate_admin.fleet import delivery
from tests.fleet.rig import Rig


@pytest.fixture
def rig(tmp_path, monkeypatch):
    monkeypatch.setattr(delivery, "FOR_THE_SILENT", 60)  # a busy machine can silence any door for a while
    with Rig(tmp_path) as rig:
        rig.start_collector()
        yield rig


@pytest.fixture
def impatient(monkeypatch):
    """Returns a call that delivers without waiting for doors which the test has switched off."""

    def problems(rig, site):
        with monkeypatch.context() as patch:
            patch.setattr(delivery, "FOR_THE_SILENT", 0)
            patch.setattr(delivery, "FOR_THE_BUSY", 0)
            patch.setattr(delivery, "SLOWEST", float("inf"))
            return rig.problems(site)

    return problems
