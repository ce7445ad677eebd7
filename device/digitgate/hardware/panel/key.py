"""The Secure Channel base key, which the door and its panel share."""

import re
from pathlib import Path

from digitgate.errors import DigitgateError
from digitgate.files import read_limited

_INSTALL_KEY = bytes(range(0x30, 0x40))  # SCBK-D, which the standard publishes


def read_key(path: Path) -> bytes:
    text = read_limited(path, 1000).decode("utf-8-sig", "replace")
    digits = re.sub(r"0x|[\s:,-]", "", text.lower())
    if not re.fullmatch("[0-9a-f]{32}", digits):
        raise DigitgateError(f"{path} must hold the panel's Secure Channel key as 32 hex digits, and nothing else")
    key = bytes.fromhex(digits)
    if key == _INSTALL_KEY or len(set(key)) == 1:
        raise DigitgateError(f"{path} holds a key that everyone knows; make one with `openssl rand -hex 16`")
    return key
