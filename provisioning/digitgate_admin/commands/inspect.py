"""`digitgate inspect`."""

import json
from pathlib import Path

import click


@click.command()
@click.argument("image", type=click.Path(path_type=Path))
@click.option("-o", "--output", required=True, type=click.Path(dir_okay=False, path_type=Path), help="PNG to write.")
@click.option("--json", "as_json", is_flag=True, help="Report as JSON.")
def inspect(image: Path, output: Path, as_json: bool) -> None:
    """Draw the outline, points and regions that the finger locator sees in IMAGE.

    The picture is written even for a scan that a door would ask for again; the exit status is then 1.
    """
    from digitgate.errors import DigitgateError
    from digitgate.files import write_whole
    from digitgate.images import read_scan
    from digitgate_admin.inspection import examine, picture

    scan = read_scan(image)
    if output.exists() and output.samefile(image):
        raise DigitgateError(f"the picture would overwrite the scan {image}: name another output")
    findings = examine(scan)
    write_whole(output, picture(scan, findings))
    fingers = [
        {"tip": finger.tip.round(1).tolist(), "length": round(finger.length, 1), "width": round(finger.width, 1)}
        for finger in (findings.hand.fingers if findings.hand else ())
    ]
    if as_json:
        click.echo(json.dumps({"usable": not findings.retry, "reason": findings.retry, "fingers": fingers}))
    elif findings.retry:
        click.echo(f"Retry ({findings.retry}). {findings.retry.advice} See {output}.")
    else:
        lengths = ", ".join(f"{finger['length']:.0f}" for finger in fingers)
        click.echo(f"A usable scan: four fingers, {lengths} pixels long. See {output}.")
    if findings.retry:
        raise SystemExit(1)
