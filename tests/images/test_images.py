import io
import struct
import zlib

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import ExifTags, Image

from digitgate.errors import DigitgateError
from digitgate.images import read_scan

CLEAN = (np.add.outer(3 * np.arange(40), 2 * np.arange(70))).astype(np.uint8)  # 0 to 255, like no turn of itself
STORED_FOR_ORIENTATION = {2: np.fliplr(CLEAN), 3: np.rot90(CLEAN, 2), 6: np.rot90(CLEAN), 8: np.rot90(CLEAN, -1)}


def by_pillow(image, kind, **options):
    image.save(saved := io.BytesIO(), kind, **options)
    return saved.getvalue()


def by_opencv(levels, suffix):
    return cv2.imencode(suffix, levels)[1].tobytes()


def deepened(bits):
    return np.rint(CLEAN * ((2**bits - 1) / 255)).astype(np.uint16)


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("Ærø 扫描") / "größe ✋.img"

    def read(content):
        path.write_bytes(content)
        return read_scan(path)

    return read


@pytest.mark.parametrize(
    ("kind", "mode"),
    [
        *(("PNG", mode) for mode in ("L", "LA", "P", "RGB", "RGBA")),
        *(("TIFF", mode) for mode in ("L", "LA", "P", "RGB", "RGBA", "CMYK")),
        *(("BMP", mode) for mode in ("L", "P", "RGB", "RGBA")),
        *(("PPM", mode) for mode in ("L", "RGB")),
    ],
)
def test_every_lossless_form_gives_the_same_pixels(read, kind, mode):
    assert np.array_equal(read(by_pillow(Image.fromarray(CLEAN).convert(mode), kind)), CLEAN)


@pytest.mark.parametrize(("kind", "mode"), [("JPEG", "L"), ("JPEG", "RGB"), ("JPEG", "CMYK"), ("WEBP", "RGB")])
def test_a_lossy_form_gives_nearly_the_same_pixels(read, kind, mode):
    np.testing.assert_allclose(read(by_pillow(Image.fromarray(CLEAN).convert(mode), kind, quality=95)), CLEAN, atol=4)


@pytest.mark.parametrize("bits", [8, 10, 12, 14, 16])
@pytest.mark.parametrize(
    ("suffix", "channels"), [*((suffix, n) for suffix in (".png", ".tif") for n in (1, 3, 4)), (".pgm", 1), (".ppm", 3)]
)
def test_sixteen_bits_give_the_same_pixels_however_many_the_sensor_filled(read, bits, suffix, channels):
    planes = [*[deepened(bits)] * 3, np.full(CLEAN.shape, 65535, np.uint16)]
    assert np.array_equal(read(by_opencv(np.dstack(planes[:channels]), suffix)), CLEAN)


def test_a_pnm_that_states_twelve_bits_gives_the_same_pixels(read):
    assert np.array_equal(read(b"P5\n# SANE data follows\n70 40\n4095\n" + deepened(12).astype(">u2").tobytes()), CLEAN)


def test_colour_weighs_the_same_at_either_depth(read):
    colour = np.dstack([CLEAN, CLEAN // 2, 255 - CLEAN])
    assert np.array_equal(read(by_opencv(colour * np.uint16(257), ".png")), read(by_opencv(colour, ".png")))


@pytest.mark.parametrize("depth", [np.uint8(1), np.uint16(257)])
def test_what_is_transparent_is_dark_as_empty_glass_is(read, depth):
    cut_out = np.dstack([CLEAN] * 3 + [np.uint8(255) * (CLEAN < 100)]) * depth
    cut_out[0, 0, :3] = 255 * depth
    assert np.array_equal(read(by_opencv(cut_out, ".png"))[1:], np.where(CLEAN < 100, CLEAN, 0)[1:])


@pytest.mark.parametrize("orientation", STORED_FOR_ORIENTATION)
@pytest.mark.parametrize(("kind", "bits"), [("JPEG", 8), ("PNG", 8), ("TIFF", 8), ("PNG", 16), ("TIFF", 16)])
def test_an_exif_rotation_is_applied_once(read, orientation, kind, bits):
    exif, stored = Image.Exif(), STORED_FOR_ORIENTATION[orientation]
    exif[ExifTags.Base.Orientation] = orientation
    image = Image.fromarray(stored * np.uint16(257) if bits == 16 else stored)
    np.testing.assert_allclose(read(by_pillow(image, kind, exif=exif)), CLEAN, atol=4)


WHOLE = {
    **{kind: by_pillow(Image.fromarray(CLEAN), kind) for kind in ("PNG", "JPEG", "TIFF", "BMP", "PPM", "WEBP")},
    **{f"deep {suffix}": by_opencv(np.dstack([deepened(16)] * 3), suffix) for suffix in (".png", ".tif", ".ppm")},
    "deep grey TIFF": by_pillow(Image.fromarray(deepened(16)), "TIFF"),
}


@pytest.mark.parametrize("kind", WHOLE)
def test_a_file_cut_short_is_refused_by_name(read, kind):
    with pytest.raises(DigitgateError, match=r"größe ✋\.img is (damaged or cut short|not a whole)"):
        read(WHOLE[kind][: len(WHOLE[kind]) * 4 // 5])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b"%PDF-1.7", "not a whole PNG, JPEG"),
        (by_pillow(Image.fromarray(CLEAN / np.float32(255)), "TIFF"), "8 or 16 bits"),
    ],
    ids=["empty", "document", "floats"],
)
def test_what_is_no_scan_is_refused_with_its_cause(read, content, cause):
    with pytest.raises(DigitgateError, match=cause):
        read(content)


@pytest.mark.parametrize("side", [10_001, 100_000])
def test_a_huge_image_is_refused_by_its_header_alone(read, side):
    header = b"IHDR" + struct.pack(">II", side, side) + WHOLE["PNG"][24:29]
    with pytest.raises(DigitgateError, match="over 100 megapixels"):
        read(WHOLE["PNG"][:12] + header + zlib.crc32(header).to_bytes(4) + WHOLE["PNG"][33:])


def test_a_missing_file_and_a_folder_are_named(tmp_path):
    for path in tmp_path / "absent.png", tmp_path:
        with pytest.raises(DigitgateError, match=f"cannot read {path}"):
            read_scan(path)


@pytest.mark.parametrize("kind", WHOLE)
@settings(max_examples=30)
@given(changes=st.dictionaries(st.integers(-150, 150), st.integers(0, 255), min_size=1, max_size=3))
def test_a_damaged_file_is_a_scan_or_a_clear_error(read, kind, changes):
    content = bytearray(WHOLE[kind])
    for place, value in changes.items():
        content[place % len(content)] = value
    try:
        scan = read(content)
    except DigitgateError as error:
        assert "größe" in str(error)  # noqa: PT017
    else:
        assert (scan.ndim, scan.dtype) == (2, np.uint8)
