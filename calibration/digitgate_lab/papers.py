"""Which paper's experiments suit a model's scans."""

from digitgate.errors import DigitgateError
from digitgate_lab.dataset import Dataset
from digitgate_lab.studies import Study
from digitgate_lab.trials import Trials

KNUCKLE_METHODS = ("knuckle", "dct-lbp-svm")


def study_for(method: str, dataset: Dataset, pairs: Trials, seed: int, repeats: int) -> Study:
    """Where the scans cannot support the experiments, the study holds only a note that says why."""
    knuckles = method in KNUCKLE_METHODS
    title = "The knuckle paper's experiments" if knuckles else "The four-finger paper's experiments"
    try:
        if knuckles:
            from digitgate_lab.knuckle.table import tables

            return Study(title, tables(dataset, seed, repeats))
        from digitgate_lab.subspace.experiments import experiments

        return experiments(title, dataset, seed, repeats, pairs if method == "crease" else None)
    except DigitgateError as error:
        return Study(title, notes=[f"the paper's experiments were not run: {error}"])
