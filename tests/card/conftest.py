import json
import random

import pytest

from digitgate.access.roster import Mode
from digitgate.card.record import TEMPLATE_BYTES, Record
from digitgate.vault import SiteKeys


@pytest.fixture
def keys():
    return SiteKeys.create()


@pytest.fixture
def record():
    return Record("0123456789abcdef", 3, Mode.CARD, (random.Random(1).randbytes(TEMPLATE_BYTES),))


@pytest.fixture(scope="session")
def captures(reference):
    """Exchanges with real cards, and NXP's worked examples, by name."""
    entries = json.loads((reference / "card" / "exchanges.json").read_text())["entries"]
    return {entry["name"]: entry for entry in entries}


@pytest.fixture(scope="session")
def transcripts(captures):
    return {name: entry for name, entry in captures.items() if entry["kind"] == "transcript"}
