import os
import shutil

import numpy as np
import pytest
from PIL import Image

from digitgate.errors import DigitgateError
from digitgate_lab import listing
from digitgate_lab.folder import read_folder

FILES = ["a/1.png", "a/2.png", "a/10.png", "b/1.png", "b/2.png"]


def save(path, seed, side=32):
    path.parent.mkdir(exist_ok=True, parents=True)
    Image.fromarray(np.random.default_rng(seed).integers(0, 256, (side, side), np.uint8)).save(path)


@pytest.fixture
def folder(tmp_path):
    for seed, name in enumerate(FILES):
        save(tmp_path / name, seed)
    return tmp_path


def files(dataset):
    return [scan.file for scan in dataset.scans]


def noted(dataset, *words):
    return any(all(word in note for word in words) for note in dataset.notes)


def label(folder, *rows):
    (folder / "labels.csv").write_text("\n".join(["file,subject,visit", *rows]))


def test_a_clean_folder_is_read_in_natural_order_without_notes(folder):
    dataset = read_folder(folder)
    assert (files(dataset), list(dataset.people), dataset.notes) == (FILES, ["a", "b"], ())


@pytest.mark.parametrize(
    "name", [".DS_Store", "a/Thumbs.db", "a/._1.png", "__MACOSX/1.png", "loose.png", "a/old/1.png"]
)
def test_a_stray_file_is_named_and_left_out(folder, name):
    (folder / name).parent.mkdir(exist_ok=True)
    shutil.copy(folder / "a/1.png", folder / name)
    dataset = read_folder(folder)
    assert files(dataset) == FILES
    assert noted(dataset, "left out", name)


@pytest.mark.parametrize(
    "make", [lambda path: path.write_bytes(b"\x89PNG"), os.mkfifo, lambda path: path.symlink_to("gone")]
)
def test_an_unreadable_file_is_named_and_left_out(folder, make):
    make(folder / "b/3.png")
    dataset = read_folder(folder)
    assert files(dataset) == FILES
    assert noted(dataset, "unreadable", "b/3.png")


def test_a_person_with_one_scan_or_none_is_named(folder):
    save(folder / "lone/1.png", 9)
    (folder / "nobody").mkdir()
    dataset = read_folder(folder)
    assert "lone" in dataset.people
    assert noted(dataset, "only one scan", "lone")
    assert noted(dataset, "empty folder", "nobody")


def test_mixed_sizes_and_formats_are_named_and_used(folder):
    save(folder / "b/3.TIF", 8)
    save(folder / "b/4.png", 9, side=128)
    dataset = read_folder(folder)
    assert len(dataset.scans) == 7
    assert noted(dataset, "mixed formats", "b/3.TIF")
    assert noted(dataset, "mixed sizes", "b/4.png (128 x 128)")


def test_one_image_under_two_people_is_left_out_of_both_even_in_another_format(folder):
    save(folder / "b/3.bmp", 0)
    dataset = read_folder(folder)
    assert files(dataset) == FILES[1:]
    assert noted(dataset, "different people", "a/1.png", "b/3.bmp")


def test_one_image_twice_under_one_person_is_named(folder):
    save(folder / "a/copy.png", 0)
    assert noted(read_folder(folder), "more than once", "a/1.png", "a/copy.png")


def test_a_link_back_to_a_parent_folder_ends(folder):
    (folder / "a/again").symlink_to(folder)
    assert files(read_folder(folder)) == FILES


def test_labels_give_people_visits_and_order_and_every_mismatch_is_named(folder):
    label(folder, "B\\2.PNG,x,1", "a/1.png,x,2", "a/1.png,x,2", "a/gone.png,x,1", "../outside.png,y,1")
    dataset = read_folder(folder)
    assert [[scan.file for scan in visit] for visit in dataset.by_visit()] == [["b/2.png"], ["a/1.png"]]
    assert noted(dataset, "a/1.png on lines 3 and 4")
    assert noted(dataset, "not in the folder", "a/gone.png (line 5)", "../outside.png (line 6)")
    assert noted(dataset, "not in labels.csv", "a/2.png", "a/10.png", "b/1.png")


@pytest.mark.parametrize(
    ("rows", "cause"),
    [(["a/1.png,a,1", "a/1.png,b,1"], "different labels"), (["a/1.png,007,1", "a/2.png,7,1"], "'007' on line 2")],
)
def test_labels_that_contradict_each_other_are_refused(folder, rows, cause):
    label(folder, *rows)
    with pytest.raises(DigitgateError, match=cause):
        read_folder(folder)


def test_one_persons_folder_is_refused_with_the_layout(folder):
    with pytest.raises(DigitgateError, match=r"(?s)one folder of images per person.*1\.png"):
        read_folder(folder / "a")


def test_a_folder_past_the_limit_is_refused(folder, monkeypatch):
    monkeypatch.setattr(listing, "MOST_FILES", 4)
    with pytest.raises(DigitgateError, match="over 4 files"):
        read_folder(folder)
