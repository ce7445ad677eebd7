"""What a check found, and how a list of findings is shown."""

import textwrap
from collections.abc import Iterable
from enum import StrEnum

import click
import msgspec

from digitgate.audit import printable


class Verdict(StrEnum):
    OK = "ok"
    SKIPPED = "skipped"
    WARNING = "warning"
    FAILED = "failed"


COLOURS = {Verdict.OK: "green", Verdict.SKIPPED: None, Verdict.WARNING: "yellow", Verdict.FAILED: "red"}
MARGIN = " " * 23


class Finding(msgspec.Struct, frozen=True):
    check: str
    verdict: Verdict
    found: str
    fix: str = ""
    measured: dict[str, float] = {}


def ok(check: str, found: str, **measured: float) -> Finding:
    return Finding(check, Verdict.OK, found, measured=measured)


def skipped(check: str, why: str) -> Finding:
    return Finding(check, Verdict.SKIPPED, why)


def warning(check: str, found: str, fix: str, **measured: float) -> Finding:
    return Finding(check, Verdict.WARNING, found, fix, measured)


def failed(check: str, found: str, fix: str, **measured: float) -> Finding:
    return Finding(check, Verdict.FAILED, found, fix, measured)


def report(findings: Iterable[Finding], as_json: bool) -> None:
    """Each is shown as it is found, since some take seconds. Exits 1 if any failed."""
    seen = []
    for finding in findings:
        seen.append(finding)
        if not as_json:
            _show(finding)
    failures = sum(finding.verdict is Verdict.FAILED for finding in seen)
    warnings = sum(finding.verdict is Verdict.WARNING for finding in seen)
    if as_json:
        click.echo(msgspec.json.encode({"ok": not failures, "findings": seen}))
    else:
        click.echo(f"\nFailed: {failures}. Warnings: {warnings}.")
    if failures:
        raise SystemExit(1)


def _show(finding: Finding) -> None:
    verdict = click.style(f"{finding.verdict:9}", fg=COLOURS[finding.verdict])
    found = "\n".join(map(printable, finding.found.split("\n")))
    click.echo(f"{verdict}{finding.check:14}{textwrap.indent(found, MARGIN).lstrip()}")
    if finding.fix:
        click.echo(f"{MARGIN}Fix: {printable(finding.fix)}")
