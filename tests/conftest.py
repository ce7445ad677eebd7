import os
from pathlib import Path

import pytest
from hypothesis import settings

pytest.register_assert_rewrite("tests.system.hands")
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=100)
settings.load_profile("seeded")
LONGEST_FIRST = ("tests/system/test_appliance.py", "tests/system/test_aarch64.py", "tests/system/", "tests/technician/")


def pytest_collection_modifyitems(items):
    """A long file that started late would run on alone, with the other workers idle."""
    items.sort(key=lambda item: [not item.nodeid.startswith(start) for start in LONGEST_FIRST])


@pytest.fixture(scope="session")
def reference():
    """The folder of research images and card captures, which the project may not redistribute."""
    folder = os.environ.get("DIGITGATE_REFERENCE")
    if not folder:
        pytest.skip("DIGITGATE_REFERENCE does not name the folder of outside test data")
    return Path(folder)
