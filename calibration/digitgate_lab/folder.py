"""Reading a folder of scans, one folder per person. Whatever is odd or left out is named in a note."""

import hashlib
from dataclasses import dataclass, replace
from pathlib import Path

from PIL import Image

from digitgate.audit import printable
from digitgate.errors import DigitgateError
from digitgate_lab.dataset import Dataset, Scan
from digitgate_lab.listing import grouped, list_scans, note
from digitgate_lab.progress import in_parallel

SIZES_ALIKE = 1.5  # crops of one rig differ a little; beyond this ratio the scans come from another setting


@dataclass(frozen=True)
class Opened:
    scan: Scan
    shape: tuple[int, ...]


def read_folder(folder: Path) -> Dataset:
    notes: list[str] = []
    scans = list_scans(folder, notes)
    opened = _without_shared_images(_readable(scans, notes), notes)
    _note_mixtures(opened, notes)
    scans = [each.scan for each in opened]
    if lone := [own[0].subject for own in grouped(scans, lambda scan: scan.subject) if len(own) == 1]:
        notes.append(f"only one scan, so counted as a stranger but never as a returning holder: {', '.join(lone)}")
    if not scans:
        why = "".join(f"\n  {printable(line)}" for line in notes[:5])
        raise DigitgateError(f"{folder} holds no usable scans: it needs one folder of images per person{why}")
    return Dataset(folder, tuple(scans), tuple(notes))


def _readable(scans: list[Scan], notes: list[str]) -> list[Opened]:
    def opened(scan: Scan) -> Opened | str:
        if not scan.path.is_file():
            return f"unreadable, left out: {scan.file} is a broken link or no ordinary file"
        try:
            image = scan.image()
        except DigitgateError as error:
            return f"unreadable, left out: {error}"
        return Opened(replace(scan, digest=hashlib.sha256(image.tobytes()).hexdigest()[:16]), image.shape)

    results = in_parallel(opened, scans, "Reading scans")
    notes += [result for result in results if isinstance(result, str)]
    return [result for result in results if isinstance(result, Opened)]


def _without_shared_images(opened: list[Opened], notes: list[str]) -> list[Opened]:
    shared = set()
    for copies in grouped(opened, lambda each: each.scan.digest):
        names = [each.scan.file for each in copies]
        if len({each.scan.subject for each in copies}) > 1:
            note(notes, "the same image under different people, left out since a label is wrong", names)
            shared.add(copies[0].scan.digest)
        elif len(copies) > 1:
            note(notes, "the same image more than once; kept, though it flatters the figures", names)
    return [each for each in opened if each.scan.digest not in shared]


def _note_mixtures(opened: list[Opened], notes: list[str]) -> None:
    formats = sorted(grouped(opened, _format), key=len, reverse=True)
    for own in formats[1:]:
        mixture = f"mixed formats, all used: most scans are {_format(formats[0][0])}, these are {_format(own[0])}"
        note(notes, mixture, [each.scan.file for each in own])
    if opened:
        usual = sorted((each.shape for each in opened), key=max)[len(opened) // 2]
        odd = [each for each in opened if not 1 / SIZES_ALIKE < max(each.shape) / max(usual) < SIZES_ALIKE]
        mixture = f"mixed sizes, all used: most scans are about {_size(usual)}, unlike"
        note(notes, mixture, [f"{each.scan.file} ({_size(each.shape)})" for each in odd])


def _format(opened: Opened) -> str:
    return Image.registered_extensions().get(opened.scan.path.suffix.lower(), "of another format")


def _size(shape: tuple[int, ...]) -> str:
    return f"{shape[1]} x {shape[0]}"
