"""`digitgate doctor`."""

from collections.abc import Iterator
from pathlib import Path

import click

from digitgate_admin.cli.device_options import Devices, config_option, reader_option, scanner_option
from digitgate_admin.cli.options import json_option, site_options


@click.command()
@config_option
@click.option("--scan/--no-scan", default=True, help="Whether to borrow the scanner and reader, and time a real scan.")
@click.option("--commission", is_flag=True, help="Then scan a few people twice, and show their margins.")
@click.option("--people", default=3, type=click.IntRange(1, 20), show_default=True, help="How many, for --commission.")
@scanner_option
@reader_option
@json_option
@site_options
def doctor(
    config: Path, scan: bool, commission: bool, people: int, scanner: str | None, reader: str | None, as_json: bool
) -> None:
    """Check this door or desk, and say how to fix each fault. Exits 1 if a check fails.

    It looks at the config, the daemon and its service, the scanner, the reader, the pins and the relay, permissions,
    the clock, the journal, the disk, the keys and the model. It changes nothing and keeps no scan. While it has the
    scanner, for two scans, holders must wait; the exit button works.
    """
    from digitgate_admin.checks.findings import Finding, failed, report

    def findings() -> Iterator[Finding]:
        try:
            from digitgate_admin.checks import commissioning
            from digitgate_admin.checks.examination import Examination
        except (ImportError, AttributeError) as error:  # the latter, from a library built for another numpy
            fix = "install digitgate again, as docs/install.md says; it pins versions that work together"
            yield failed("libraries", f"they do not load: {error}", fix)
            return
        examination = Examination(config, Devices(None, scanner, reader))
        yield from examination.run(scan)
        if commission and examination.model:
            yield from commissioning.commission(examination.devices, examination.model, people)

    report(findings(), as_json)
