import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from digitgate.errors import DigitgateError
from digitgate.hardware.panel.formats import NumberDoesNotFit, encode
from digitgate.hardware.panel.key import read_key
from digitgate.hardware.panel.settings import PanelSettings

# Counting from 1: the bits of the facility code and the number, and those that each parity covers, itself included.
LAYOUTS = {
    "wiegand26": ((2, 9), (10, 25), (1, 13), (14, 26)),
    "wiegand34": ((2, 17), (18, 33), (1, 17), (18, 34)),
    "wiegand37": ((2, 17), (18, 36), (1, 19), (19, 37)),
}
KEY = "00112233445566778899aabbccddeeff"


def bits_of(settings, number):
    data, length = encode(settings, number)
    text = "".join(f"{byte:08b}" for byte in data)
    assert text[length:] == "0" * (-length % 8)
    return text[:length]


@pytest.mark.parametrize("name", LAYOUTS)
@given(st.data())
def test_wiegand_fields_and_parities_are_where_a_panel_looks(name, data):
    facility, number = (data.draw(st.integers(0, 2 ** (last - first + 1) - 1)) for first, last in LAYOUTS[name][:2])
    text = bits_of(PanelSettings("tty", format=name, facility=facility), number)
    parts = [text[first - 1 : last] for first, last in LAYOUTS[name]]
    assert len(text) == int(name[-2:])
    assert (int(parts[0], 2), int(parts[1], 2)) == (facility, number)
    assert (parts[2].count("1") % 2, parts[3].count("1") % 2) == (0, 1)


def test_raw_is_the_facility_code_and_the_number_alone():
    assert bits_of(PanelSettings("tty", format="raw", bits=12, facility_bits=4, facility=9), 3) == "100100000011"


@pytest.mark.parametrize(("name", "width"), [("wiegand26", 16), ("wiegand34", 16), ("wiegand37", 19), ("raw", 32)])
def test_a_number_that_does_not_fit_is_never_cut_short(name, width):
    settings = PanelSettings("tty", format=name)
    encode(settings, 2**width - 1)
    for number in (2**width, -1):
        with pytest.raises(NumberDoesNotFit):
            encode(settings, number)


@pytest.mark.parametrize(
    "wrong",
    [{"facility": 256}, {"bits": 40}, {"format": "raw", "facility": 1}, {"format": "raw", "facility_bits": 32}],
)
def test_settings_that_contradict_the_format_are_refused(wrong):
    with pytest.raises(msgspec.ValidationError):
        msgspec.convert({"port": "tty", **wrong}, PanelSettings)


@pytest.mark.parametrize("text", [KEY + "\n", f"\ufeff0x{KEY.upper()}\r\n", bytes.fromhex(KEY).hex(":")])
def test_a_key_is_read_as_a_panel_shows_it(tmp_path, text):
    (tmp_path / "key").write_bytes(text.encode())
    assert read_key(tmp_path / "key").hex() == KEY


@pytest.mark.parametrize("text", ["", KEY[:-1], KEY + "00", "0" * 32, "303132333435363738393A3B3C3D3E3F"])
def test_a_malformed_or_public_key_is_refused_without_showing_it(tmp_path, text):
    (tmp_path / "key").write_text(text)
    with pytest.raises(DigitgateError) as error:
        read_key(tmp_path / "key")
    assert KEY[:8] not in str(error.value)
