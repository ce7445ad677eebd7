"""Refusing a scan that holds too little of its owner to be judged."""

import numpy as np

from digitgate.biometrics.arrays import Floats
from digitgate.biometrics.crease.strips import Strips
from digitgate.biometrics.retry import Reason, Retry


def check_quality(strips: Strips, detail: Floats) -> None:
    if np.median(np.abs(detail)) < 1e-3:
        raise Retry(Reason.NO_DETAIL)
