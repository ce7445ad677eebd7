"""Which files of a folder are scans, and whose: by `labels.csv`, or else one folder per person."""

import os
import re
import unicodedata
from collections.abc import Callable, Hashable, Iterable
from pathlib import Path
from typing import TypeVar

from digitgate.audit import printable
from digitgate.errors import DigitgateError
from digitgate.images import SUFFIXES
from digitgate_lab.dataset import Scan
from digitgate_lab.labels import ONLY_VISIT, Label, read_labels, tidy

MOST_FILES = 12_000  # all pairs of that many scans take about 2 GB
Item = TypeVar("Item")


def list_scans(folder: Path, notes: list[str]) -> list[Scan]:
    files = _files(folder, notes)
    labels = [name for name in files if name.casefold() == "labels.csv"]
    return _labelled(read_labels(files.pop(labels[0])), files, notes) if labels else _by_folder(files, notes)


def _files(folder: Path, notes: list[str]) -> dict[str, Path]:
    """Every file by its name below `folder`, in natural order: 2 before 10."""
    found: dict[str, Path] = {}
    seen = set()
    for top, folders, names in os.walk(
        folder, followlinks=True, onerror=lambda error: notes.append(f"cannot read {error.filename}: {error.strerror}")
    ):
        folders.sort()
        here = Path(top)
        if here.resolve() in seen:
            notes.append(f"a link to a folder that was read already, left out: {_name(here, folder)}")
            folders.clear()
            continue
        seen.add(here.resolve())
        if not (folders or names) and here != folder:
            notes.append(f"an empty folder: {_name(here, folder)}")
        found |= {_name(here / name, folder): here / name for name in names}
        if max(len(found), len(seen)) > MOST_FILES:
            raise DigitgateError(f"{folder} holds over {MOST_FILES:,} files: name the folder of the scans alone")
    return {name: found[name] for name in sorted(found, key=_natural)}


def _name(path: Path, folder: Path) -> str:
    return unicodedata.normalize("NFC", os.fsencode(path.relative_to(folder)).decode(errors="backslashreplace"))


def _natural(name: str) -> tuple[list[str], str]:
    return [re.sub(r"[0-9]+", lambda digits: digits[0].zfill(20), part) for part in name.split("/")], name


def _is_image(name: str) -> bool:
    hidden = any(part.startswith((".", "__MACOSX")) for part in name.split("/"))
    return not hidden and Path(name).suffix.lower() in SUFFIXES


def _by_folder(files: dict[str, Path], notes: list[str]) -> list[Scan]:
    images = [name for name in files if _is_image(name)]
    note(notes, "not a scan, left out", [name for name in files if not _is_image(name)])
    note(notes, "not directly in a person's folder, left out", [name for name in images if name.count("/") != 1])
    return [Scan(name, name.partition("/")[0], ONLY_VISIT, files[name]) for name in images if name.count("/") == 1]


def _labelled(labels: list[Label], files: dict[str, Path], notes: list[str]) -> list[Scan]:
    # Windows does not tell capitals apart, so a name typed there may differ from the file's.
    alike = {_folded(own[0]): own[0] for own in grouped(files, _folded) if len(own) == 1}
    listed: dict[str, Label] = {}
    missing = []
    for label in labels:
        name = label.file if label.file in files else alike.get(_folded(label.file))
        if name is None:
            missing.append(f"{label.file} (line {label.line})")
        elif (first := listed.setdefault(name, label)) is not label:
            lines = f"labels.csv lists {printable(name)} on lines {first.line} and {label.line}"
            if (first.subject, first.visit) != (label.subject, label.visit):
                raise DigitgateError(f"{lines}, with different labels: delete the wrong line")
            notes.append(f"{lines}; it is used once")
    note(notes, "in labels.csv but not in the folder", missing)
    note(notes, "not in labels.csv, left out", [name for name in files if name not in listed and _is_image(name)])
    note(notes, "not a scan, left out", [name for name in files if name not in listed and not _is_image(name)])
    _refuse_two_spellings(listed)
    return [Scan(name, label.subject, label.visit, files[name]) for name, label in listed.items()]


def _folded(name: str) -> str:
    return tidy(name).casefold()


def _refuse_two_spellings(listed: dict[str, Label]) -> None:
    """`007` and `7` in one folder are a spreadsheet's doing. Read as two people, they would pass for strangers."""
    spelt: dict[tuple[str, str], Label] = {}
    for name, label in listed.items():
        first = spelt.setdefault((name.rpartition("/")[0], label.subject.casefold().lstrip("0")), label)
        if first.subject != label.subject:
            raise DigitgateError(
                f"labels.csv has {first.subject!r} on line {first.line} and {label.subject!r} on line {label.line}: "
                "spell one person one way, or give two people clearly different names"
            )


def grouped(items: Iterable[Item], key: Callable[[Item], Hashable]) -> list[list[Item]]:
    groups: dict[Hashable, list[Item]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return list(groups.values())


def note(notes: list[str], what: str, names: list[str]) -> None:
    if names:
        notes.append(f"{what}: {', '.join(names)}")
