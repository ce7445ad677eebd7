"""Templates of a drawn hand, as each release issued them. Cards carry such templates, so these are never rewritten."""

from pathlib import Path

import pytest

from digitgate.images import read_scan


@pytest.mark.parametrize("release", sorted(Path(__file__).with_name("issued").iterdir()), ids=lambda path: path.name)
def test_the_default_model_still_knows_the_holder_as_well_as_it_did(model, release):
    match = model.verify((release / "template").read_bytes(), model.encode(read_scan(release / "holder.jpg")))
    assert match.accepted
    assert match.score > 0.9 * float((release / "score").read_text())
