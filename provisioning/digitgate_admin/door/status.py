"""A door's status in words."""

import math

from digitgate.audit import printable
from digitgate.runtime.protocol import DoorStatus


def describe(state: DoorStatus) -> str:
    keys = f"version {', '.join(map(str, state.key_versions))}, of site {state.site}" if state.site else "none yet"
    lines = [
        ("Door", f"{state.name} (digitgate {state.version})"),
        *changeable(state).items(),
        ("Roster", f"{state.holders:,} on it, version {state.serial}" if state.serial else "none yet"),
        ("Model", short_name(state.model)),
        ("Keys", keys),
        ("Clock", "trusted" if state.clock_trusted else "NOT TRUSTED"),
        *(("Alarm", alarm) for alarm in state.alarms),
        *(("Fault", f"{part}: {cause}") for part, cause in state.faults.items()),
        *(("Warning", f"{part}: {cause}") for part, cause in state.warnings.items()),
        *(("Lockout", f"{who}, {duration_words(math.ceil(left))} more") for who, left in state.locked_out.items()),
    ]
    return "\n".join(f"{label:9}{printable(text)}" for label, text in lines)


def changeable(state: DoorStatus) -> dict[str, str]:
    """What a person at the door can see change, which is not logged as an event."""
    return {
        "Lock": ("locked" if state.locked else "UNLOCKED") + ", in LOCKDOWN" * state.lockdown,
        "Showing": state.signal + " (a technician has the scanner and reader)" * state.lent,
        "Inputs": ", ".join(sorted(state.inputs)).replace("_", "-") or "none active",
    }


def short_name(model: str) -> str:
    """Of a built-in model, its name; of a file, enough of its fingerprint."""
    return model[:12]


def duration_words(seconds: float) -> str:
    minutes, rest = divmod(seconds, 60)
    parts = zip((*divmod(minutes, 60), rest), ("h", "min", "s"), strict=True)
    return " ".join(f"{count:g} {unit}" for count, unit in parts if count) or "0 s"
