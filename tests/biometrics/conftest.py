import pytest

from digitgate import Model


@pytest.fixture(scope="session")
def model():
    return Model.load()
