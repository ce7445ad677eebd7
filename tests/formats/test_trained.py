"""A model that any version has trained still opens, and still matches the templates that it made."""

import pytest

from digitgate import Model
from digitgate.images import read_scan
from tests.formats.write_trained import METHODS, TRAINED


@pytest.mark.parametrize("method", METHODS)
def test_a_trained_model_scores_its_holder_as_it_did_and_refuses_a_stranger(method):
    folders = sorted(TRAINED.glob(f"*/{method}"))
    assert folders
    for folder in folders:
        model, template = Model.load(folder / "model"), (folder / "template").read_bytes()
        holder, stranger = (
            model.verify(template, model.encode(read_scan(folder / name))) for name in ("holder.jpg", "stranger.jpg")
        )
        assert (holder.accepted, stranger.accepted) == (True, False)
        assert holder.score == pytest.approx(float((folder / "score").read_text()), rel=0.05)
