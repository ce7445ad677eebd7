"""Adds a folder of small trained models, each with a template: `python -m tests.formats.write_trained NAME`.

The scans are kept too, since the drawings may change. Earlier folders are never rewritten.
"""

import sys
import tempfile
from pathlib import Path

from digitgate.images import read_scan
from digitgate_lab.folder import read_folder
from digitgate_lab.knuckle import training as knuckle
from digitgate_lab.subspace import training as subspace
from digitgate_sim.knuckles import draw_knuckle
from tests.lab.sites import hand, make_site, save

TRAINED = Path(__file__).with_name("trained")
METHODS = {
    "rd-lda": (hand, lambda dataset: subspace.train(dataset, "rd-lda", subspace.Recipe())),
    "dct-lbp-svm": (draw_knuckle, knuckle.train),
}


def write(folder, draw, train):
    with tempfile.TemporaryDirectory() as scratch:
        model = train(read_folder(make_site(Path(scratch), 4, 4, draw)))
    template = model.enrol([model.encode(draw(0, placement)) for placement in (0, 1)])
    scores = []
    for name, person in ("holder", 0), ("stranger", 1):
        save(folder / f"{name}.jpg", draw(person, 4))
        scores.append(model.verify(template, model.encode(read_scan(folder / f"{name}.jpg"))).score)
    model.with_manifest(threshold=sum(scores) / 2).save(folder / "model")
    (folder / "template").write_bytes(template)
    (folder / "score").write_text(f"{scores[0]:.3f}\n")


if __name__ == "__main__":
    (new := TRAINED / sys.argv[1]).mkdir(parents=True)
    for method, recipe in METHODS.items():
        write(new / method, *recipe)
