"""Names, groups, modes and numbers, from a cell or a prompt."""

import re
import unicodedata

from digitgate.access.roster import Mode
from digitgate.card.reading import is_random_serial
from digitgate_admin.staff_list.problems import BadValue, quoted

LONGEST_NAME = 200
LONGEST_GROUP = 64
# Word processors curl apostrophes and lengthen dashes, and pasting leaves invisible marks.
_TYPOGRAPHY = str.maketrans(
    "\u2018\u2019\u201c\u201d\u2010\u2011\u2013\u2014", "''\"\"----", "\xad\u200b\u200e\u200f\u2060\ufeff"
)
# Controls, line separators, overrides of the text's direction, and bytes that were no text.
_FORBIDDEN = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffd]")
_SPREADSHEET_ERROR = re.compile(r"#[A-Z/0_]+[!?]|#N/A|##+")
_GROUP_SEPARATORS = re.compile(r"[,;|\n]")
_WHOLE_NUMBER = re.compile(r"([0-9]{1,18}|[0-9]{1,3}(?:[,.' ][0-9]{3}){1,5})(?:[.,]00?)?")
_HEX = re.compile("[0-9a-f]{1,40}")
_EXPONENT = re.compile(r"([0-9])[.,]?([0-9]*)e\+([0-9]{1,3})")


def parse_text(text: str, what: str, longest: int) -> str:
    if len(text) > 10 * longest:
        raise BadValue(f"the {what} {quoted(text)} is longer than {longest} characters")
    if not text.isascii():
        text = unicodedata.normalize("NFC", text.translate(_TYPOGRAPHY))
    text = text.strip(" \t\r\n")
    if _FORBIDDEN.search(text):
        raise BadValue(f"the {what} {quoted(text)} holds a line break, or a control or damaged character; retype it")
    text = " ".join(text.split())
    if len(text) > longest:
        raise BadValue(f"the {what} {quoted(text)} is longer than {longest} characters")
    if _SPREADSHEET_ERROR.fullmatch(text):
        raise BadValue(f"the {what} is a spreadsheet's error, {text}; recalculate and save the file, or type the value")
    if not any(map(str.isalnum, text)):
        raise BadValue(f"the {what} {quoted(text)} has no letter or digit" if text else f"the {what} is missing")
    return text


def parse_name(text: str) -> str:
    return parse_text(text, "name", LONGEST_NAME)


def parse_staff_id(text: str) -> str:
    """Without leading zeros if it is a number, since spreadsheets drop them."""
    text = parse_text(text, "staff id", LONGEST_GROUP)
    _refuse_rounded(text)
    return (text.lstrip("0") or "0") if text.isdecimal() else text


def parse_group(text: str) -> str:
    group = parse_text(text, "group", LONGEST_GROUP).lower()
    if _GROUP_SEPARATORS.search(group):
        raise BadValue(f"the group {quoted(group)} has a comma, semicolon or bar, and those separate groups")
    return group


def parse_groups(text: str) -> tuple[str, ...]:
    parts = [part for part in _GROUP_SEPARATORS.split(text) if part.strip()]
    return tuple(dict.fromkeys(map(parse_group, parts or [text])))


def parse_mode(text: str) -> Mode:
    try:
        return Mode(re.sub("[ _]", "-", _folded(text).removesuffix(".")))
    except ValueError:
        raise BadValue(f"{quoted(text)} is not a mode; use one of {', '.join(Mode)}") from None


def parse_number(text: str) -> int:
    plain = _folded(text)
    if plain.isdecimal() and len(plain) <= 18:
        return int(plain)
    if (match := _EXPONENT.fullmatch(plain)) and len(match[2]) == int(match[3]):  # every digit is still there
        plain = match[1] + match[2]
    _refuse_rounded(plain)
    match = _WHOLE_NUMBER.fullmatch(plain)
    if not match or re.fullmatch(r"\d+\.000", plain):  # which may be a thousand, or one
        raise BadValue(f"{quoted(text)} is not a panel number; write a whole number of up to 18 digits")
    return int(re.sub(r"\D", "", match[1]))


def parse_badge(text: str) -> bytes:
    """A serial number in hex. Leading zeros do not count, since spreadsheets both drop and add them."""
    _refuse_rounded(text)
    parts = _folded(text).removeprefix("0x").replace(":", " ").replace("-", " ").split()
    digits = "".join([part.zfill(2) for part in parts])
    if not _HEX.fullmatch(digits) or not 0 < (value := int(digits, 16)) < 2**80:
        raise BadValue(f"{quoted(text)} is not a badge's serial number; write it in hex, such as 04:A1:B2:C3")
    if len(parts) == 1 and digits.isdecimal() and len(digits.lstrip("0")) in (9, 10):
        raise BadValue(
            f"{quoted(text)} looks like a serial number in decimal, whose byte order differs between readers; "
            "write it in hex with colons, such as 04:A1:B2:C3"
        )
    serial = value.to_bytes(max(4, (value.bit_length() + 7) // 8))
    if is_random_serial(serial):
        raise BadValue(f"{quoted(text)} is a random serial number, which changes with each touch; it is no badge")
    return serial


def _folded(text: str) -> str:
    plain = text if text.isascii() else unicodedata.normalize("NFKC", text.translate(_TYPOGRAPHY))
    return " ".join(plain.lower().split())


def _refuse_rounded(text: str) -> None:
    if "+" in text and _EXPONENT.fullmatch(_folded(text)):
        raise BadValue(f"a spreadsheet has rounded this to {quoted(text)}; format the column as text and retype it")
