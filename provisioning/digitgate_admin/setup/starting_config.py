"""The commented config that the installer ships, and filling it in."""

import json
import os
import re
from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path

from digitgate.config import CONFIG_LIMIT, DEFAULT_CONFIG
from digitgate.files import read_limited


def starting_config() -> str:
    return files("digitgate_admin.setup").joinpath("door.toml").read_text("utf-8")


def is_configured(path: Path = DEFAULT_CONFIG) -> bool:
    """The installer leaves the starting config on a desk too, where nobody ever fills it in."""
    return os.path.lexists(path) and read_limited(path, CONFIG_LIMIT) != starting_config().encode()


def filled_in(settings: Mapping[str, object]) -> str:
    """Settings are named like 'pins.strike'. `...` switches one on with the value that the comment shows."""
    lines, section = [], ""
    for line in starting_config().splitlines():
        if header := re.fullmatch(r"(?:# )?\[(\w+)\]", line):
            section = f"{header[1]}."
        elif (setting := re.fullmatch(r"(?:# )?(\w+) = (.*)", line)) and section + setting[1] in settings:
            value = settings[section + setting[1]]
            line = f"{setting[1]} = {setting[2] if value is ... else _toml(value)}"
        lines.append(line)
    return "\n".join([*lines, ""])


def _toml(value: object) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{key} = {_toml(item)}" for key, item in value.items()) + " }"
    return json.dumps(value, ensure_ascii=False)
