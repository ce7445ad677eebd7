"""Time zones by name."""

from pathlib import Path
from zoneinfo import available_timezones

from digitgate.errors import DigitgateError


def parse_zone(text: str) -> str:
    """In any case, and by the city alone where only one zone has it."""
    wanted = "_".join(text.lower().split())
    zones = sorted(available_timezones() - {"localtime"})
    found = [zone for zone in zones if zone.lower() == wanted]
    found = found or [zone for zone in zones if zone.lower().endswith(f"/{wanted}")]
    if len(found) != 1:
        hint = f"is it {' or '.join(found)}?" if found else "see 'timedatectl list-timezones'"
        raise DigitgateError(f"{text[:100]!r} is not a time zone, such as Europe/Paris: {hint}")
    return found[0]


def machine_zone() -> str:
    name = str(Path("/etc/localtime").resolve()).rpartition("zoneinfo/")[2]
    return name if name in available_timezones() else "UTC"
