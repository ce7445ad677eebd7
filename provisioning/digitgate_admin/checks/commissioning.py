"""How far real people stand from the threshold, on this very scanner. Nothing is kept."""

from collections.abc import Iterator

import click

from digitgate.biometrics.model import Model, Probe
from digitgate.errors import DigitgateError
from digitgate_admin.checks.findings import Finding, failed, ok, skipped, warning
from digitgate_admin.cli.device_options import Devices
from digitgate_admin.station.coaching import capture
from digitgate_admin.station.devices import open_station

CLEARER_SCANS = "clean the glass, shade it, see that scanner.window takes in the whole of four fingers, and try again"


def commission(devices: Devices, model: Model, people: int) -> Iterator[Finding]:
    pairs: list[tuple[bytes, Probe]] = []
    for number in range(1, people + 1):
        who = f"person {number}"
        click.echo(f"\nPerson {number} of {people}: someone who has not been scanned yet.", err=True)
        try:
            with open_station(devices) as station:  # a loan for each, so that holders get in between them
                first, second = (capture(station, model, f"Scan {scan} of 2").probe for scan in (1, 2))
        except DigitgateError as error:
            yield failed(who, str(error), "put that right, and run the check again")
            return
        pairs.append((model.enrol([first]), second))
        yield _own(who, model, model.verify(*pairs[-1]).score)
    yield _strangers(model, pairs)


def _own(who: str, model: Model, score: float) -> Finding:
    margin = score - model.threshold
    found = f"scored {score:.3g} against the threshold {model.threshold:.3g}: a margin of {margin:+.3g}"
    if margin < 0:
        return failed(who, f"{found}, and would be refused", CLEARER_SCANS, margin=margin)
    if margin < model.manifest.rise_per_decade:
        return warning(who, f"{found}, which is narrow", CLEARER_SCANS, margin=margin)
    return ok(who, found, margin=margin)


def _strangers(model: Model, pairs: list[tuple[bytes, Probe]]) -> Finding:
    scores = [
        (model.verify(template, probe).score, owner, other)
        for owner, (template, _) in enumerate(pairs, 1)
        for other, (_, probe) in enumerate(pairs, 1)
        if owner != other
    ]
    if not scores:
        return skipped("strangers", "comparing strangers takes two people")
    score, owner, other = max(scores)
    margin = model.threshold - score
    if margin <= 0:
        fix = (
            "unless that was one hand twice, keep this door out of service: clean the glass and try again, then "
            "use 'digitgate model collect' and 'digitgate calibrate' to set a threshold for this scanner"
        )
        return failed("strangers", f"person {other} would get in as person {owner}", fix, margin=margin)
    return ok("strangers", f"the closest of {len(scores)} pairs is {margin:.3g} below the threshold", margin=margin)
