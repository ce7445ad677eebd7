import pytest

from digitgate import Model


@pytest.fixture(scope="session")
def knuckle():
    return Model.load("knuckle")
