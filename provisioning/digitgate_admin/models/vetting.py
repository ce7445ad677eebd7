"""What a model must show before a door runs it: a signature, a self-test, and a low false accept rate."""

import shlex
import time
from collections.abc import Callable
from pathlib import Path

from digitgate.audit import printable
from digitgate.biometrics import modelfile
from digitgate.biometrics.model import Model
from digitgate.biometrics.retry import Retry
from digitgate.errors import DigitgateError
from digitgate.files import read_limited, write_whole
from digitgate.formats import pack, unpack
from digitgate.runtime import recogniser
from digitgate.update import fingerprint
from digitgate.vault import SiteKeys
from digitgate_sim.hands import draw_hand
from digitgate_sim.knuckles import draw_knuckle

REQUIRED_RATE = 1e-4  # NIST SP 800-63B
SIGNATURE_LIMIT = 1000  # bytes
OF_KNUCKLES = ("knuckle", "dct-lbp-svm")


def signature_path(file: Path) -> Path:
    return Path(f"{file}.sig")


def write_signature(file: Path, content: bytes, keys: SiteKeys) -> None:
    write_whole(signature_path(file), pack((keys.site, keys.sign(_statement(content)))), 0o644)


def read_model_file(file: Path) -> bytes:
    return read_limited(file, modelfile.MAX_BYTES)


def read_signed(file: Path, unlock: Callable[[], SiteKeys]) -> bytes:
    """The file's content, if it is what this site signed. Nothing in it is parsed before that is known."""
    content, path = read_model_file(file), signature_path(file)
    if not path.exists():
        raise DigitgateError(f"{file} is not signed ({path} is missing): run 'digitgate model sign {file}'")
    site, signature = unpack(read_limited(path, SIGNATURE_LIMIT), tuple[bytes, bytes], f"the signature {path}")
    keys = unlock()
    if site != keys.site:
        raise DigitgateError(f"{file} was signed by another site: if you trust it, run 'digitgate model sign {file}'")
    if not keys.for_door("").signed(signature, _statement(content)):
        raise DigitgateError(f"{file} has been altered since it was signed, and is refused: fetch the original")
    return content


def _statement(content: bytes) -> bytes:
    return f"digitgate model {fingerprint(content)}".encode()


def is_proven(model: Model) -> bool:
    evidence = model.manifest.evidence
    return evidence is not None and evidence.bound <= REQUIRED_RATE


def what_was_shown(model: Model) -> str:
    if not (evidence := model.manifest.evidence):
        return "it carries no measurement of its false accept rate"
    counts = f"{evidence.errors:,} false accepts in {evidence.pairs:,} pairs, from {evidence.people:,} people"
    return f"its false accept rate was shown to be at most 1 in {1 // evidence.bound:,.0f} ({counts})"


def check_rate(model: Model, override: str | None) -> None:
    name = printable(model.name)
    if is_proven(model) or override == name:
        return
    if override is not None:
        raise DigitgateError(f"--accept-unproven must give this model's name, which is '{name}'")
    raise DigitgateError(
        f"the model '{name}' is refused: {what_was_shown(model)}, and a door needs 1 in {1 / REQUIRED_RATE:,.0f}. "
        f"Calibrate on more people, or take the risk in your own name with --accept-unproven {shlex.quote(name)}"
    )


def self_test(model: Model) -> float:
    """The door's own test, then a drawn person against themself and a stranger. Returns the seconds for one verdict."""
    recogniser.self_test(model)
    failure = f"the model '{printable(model.name)}' failed its self-test"
    draw = draw_knuckle if model.method in OF_KNUCKLES else draw_hand
    own, stranger = draw(1), draw(2)
    try:
        template = model.enrol([model.encode(own)])
        other = model.verify(template, model.encode(stranger))
        started = time.perf_counter()
        same = model.verify(template, model.encode(own))
    except Retry as retry:
        raise DigitgateError(f"{failure}: it turns down a good scan as '{retry.reason}'") from retry
    if not same.accepted:
        raise DigitgateError(f"{failure}: it refuses the very scan that was enrolled. Calibrate it on more people")
    if other.score >= same.score:
        raise DigitgateError(f"{failure}: it cannot tell two people apart")
    return time.perf_counter() - started
