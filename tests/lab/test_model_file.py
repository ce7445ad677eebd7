"""Whatever a model file holds, its parser gives back the parts or a ValueError, which `Model` words for people."""

import contextlib
import io
import json
import zipfile

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from digitgate import Model
from digitgate.biometrics import modelfile
from digitgate.biometrics.manifest import Manifest, Parts
from digitgate.biometrics.method import ModelError

MANIFEST = Manifest(name="site", method="pca", threshold=0.5, false_accept_rate=1e-4, rise_per_decade=0.1)
WEIGHTS = np.arange(6.0).reshape(2, 3)
PACKED = modelfile.pack(Parts(MANIFEST, b"graph", {"weights": WEIGHTS}), "0badf00d")
KNUCKLE = Model.load("knuckle").to_bytes()
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=4,
)


def members_of(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zipped(members, compression=zipfile.ZIP_STORED):
    with zipfile.ZipFile(content := io.BytesIO(), "w", compression) as archive:
        for name, member in members.items():
            archive.writestr(name, member)
    return content.getvalue()


@st.composite
def damaged(draw, content):
    start = draw(st.integers(0, len(content) - 1))
    new = draw(st.binary(min_size=1, max_size=4) | st.text("(){}[]',:-#\\\n9", min_size=1, max_size=4).map(str.encode))
    return content[:start] + new + content[start + len(new) :]


@settings(max_examples=30)
@given(
    name=st.text(min_size=1, max_size=200),
    encoder=st.binary(),
    held=st.dictionaries(
        st.text("abc-", min_size=1),
        arrays.arrays(st.sampled_from(["f4", "f8", "i8", "u1"]), arrays.array_shapes(min_dims=0, min_side=0)),
        max_size=3,
    ),
)
def test_what_is_packed_comes_back(name, encoder, held):
    manifest = Manifest(name=name, method="pca", threshold=0.5, false_accept_rate=1e-4, rise_per_decade=0.1)
    parts, pipeline = modelfile.unpack(modelfile.pack(Parts(manifest, encoder, held), "0badf00d"))
    assert (parts.manifest, parts.encoder, pipeline, set(parts.arrays)) == (manifest, encoder, "0badf00d", set(held))
    for key, array in held.items():
        np.testing.assert_array_equal(parts.arrays[key], array, strict=True)


@given(damaged(PACKED) | st.integers(0, len(PACKED) - 1).map(lambda length: PACKED[:length]))
def test_damage_in_transit_is_refused_or_changes_nothing(content):
    with contextlib.suppress(ValueError):
        parts, pipeline = modelfile.unpack(content)
        assert (parts.manifest, parts.encoder, pipeline) == (MANIFEST, b"graph", "0badf00d")
        assert all(np.array_equal(array, WEIGHTS) for array in parts.arrays.values())


@pytest.mark.filterwarnings("ignore:invalid escape sequence")
@given(damaged(members_of(PACKED)["arrays/weights.npy"][:72]))
def test_an_array_is_never_larger_than_its_bytes_whatever_its_header_says(header):
    members = members_of(PACKED)
    members["arrays/weights.npy"] = header + members["arrays/weights.npy"][len(header) :]
    with contextlib.suppress(ValueError):
        assert modelfile.unpack(zipped(members))[0].arrays["weights"].nbytes < len(members["arrays/weights.npy"])


@given(st.sampled_from(Manifest.__struct_fields__), JSON)
def test_any_value_in_the_manifest_gives_a_working_model_or_a_clear_error(field, value):
    members = members_of(KNUCKLE)
    header = json.loads(members["manifest.json"])
    header["model"][field] = value
    with contextlib.suppress(ModelError):
        model = Model.from_bytes(zipped(members | {"manifest.json": json.dumps(header)}))
        assert model.method == "knuckle"
        assert model.manifest.search_threshold(1000) >= model.threshold


def pickled():
    np.save(saved := io.BytesIO(), np.array([{}]))
    return saved.getvalue()


@pytest.mark.parametrize(
    ("members", "compression", "cause"),
    [
        ({"manifest.json": '{"version": 2}'}, zipfile.ZIP_STORED, "version 2"),
        ({"manifest.json": " " * 2**21}, zipfile.ZIP_DEFLATED, "over 1 MB"),
        ({"manifest.json": '{"x":' + "[" * 100_000}, zipfile.ZIP_DEFLATED, "not a usable model"),
        ({str(number): "" for number in range(300)}, zipfile.ZIP_STORED, "over 256 parts"),
        ({"arrays/weights.npy": pickled()}, zipfile.ZIP_STORED, "malformed"),
        ({}, zipfile.ZIP_BZIP2, "compression"),
    ],
    ids=["newer", "long", "nested", "many parts", "pickle", "bzip2"],
)
def test_a_file_past_the_limits_is_refused_with_its_cause(members, compression, cause):
    with pytest.raises(ModelError, match=cause):
        Model.from_bytes(zipped(members_of(PACKED) | members, compression))
