"""The model file: a zip of `manifest.json`, `encoder.tflite` and any `arrays/NAME.npy`."""

import io
import math
import tokenize
import zipfile
import zlib

import msgspec
import numpy as np

from digitgate.biometrics.arrays import Array
from digitgate.biometrics.manifest import Manifest, Parts

VERSION = 1
MAX_BYTES = 256 * 2**20
MAX_MANIFEST_BYTES = 2**20
MAX_MEMBERS = 256


class _Versioned(msgspec.Struct):
    version: int


class _Header(_Versioned):
    pipeline: str
    model: Manifest


def pack(parts: Parts, pipeline: str) -> bytes:
    """The same parts always give the same bytes, so a model can be named by its digest."""
    header = msgspec.json.encode(_Header(VERSION, pipeline, parts.manifest), order="deterministic")
    members = {"manifest.json": msgspec.json.format(header), "encoder.tflite": parts.encoder}
    for name, array in sorted(parts.arrays.items()):
        np.save(saved := io.BytesIO(), np.asarray(array, order="C"), allow_pickle=False)
        members[f"arrays/{name}.npy"] = saved.getvalue()
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content)
    return packed.getvalue()


def unpack(content: bytes) -> tuple[Parts, str]:
    """The parts, and the pipeline id that they had when saved. Raises ValueError."""
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            members = archive.infolist()
            if len(members) > MAX_MEMBERS or sum(member.file_size for member in members) > MAX_BYTES:
                raise ValueError(f"it holds over {MAX_MEMBERS} parts or {MAX_BYTES >> 20} MB")
            if archive.getinfo("manifest.json").file_size > MAX_MANIFEST_BYTES:
                raise ValueError("its manifest is over 1 MB")
            text = _member(archive, "manifest.json")
            if (version := msgspec.json.decode(text, type=_Versioned).version) != VERSION:
                raise ValueError(f"its format is version {version}, and this digitgate reads version {VERSION}")
            header = msgspec.json.decode(text, type=_Header)
            arrays = {
                name.removeprefix("arrays/").removesuffix(".npy"): _array(_member(archive, name))
                for name in archive.namelist()
                if name.startswith("arrays/") and name.endswith(".npy")
            }
            return Parts(header.model, _member(archive, "encoder.tflite"), arrays), header.pipeline
    except (zipfile.BadZipFile, zlib.error, msgspec.DecodeError, KeyError, EOFError, OSError, RuntimeError) as error:
        raise ValueError(error) from error


def _member(archive: zipfile.ZipFile, name: str) -> bytes:
    member = archive.getinfo(name)
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):  # others unpack without bound
        raise ValueError(f"its {name} uses an unusual compression")
    with archive.open(member) as file:
        return file.read(member.file_size + 1)


def _array(content: bytes) -> Array:
    """Unlike `np.load`, allocates nothing on the word of the header."""
    file = io.BytesIO(content)
    np.lib.format.read_magic(file)
    try:
        shape, by_columns, kind = np.lib.format.read_array_header_1_0(file)
    except (SyntaxError, TypeError, tokenize.TokenError) as error:  # NumPy reads the header as a Python literal
        raise ValueError("one of its arrays is malformed") from error
    if by_columns or kind.hasobject or math.prod(shape) * kind.itemsize != len(content) - file.tell():
        raise ValueError("one of its arrays is malformed")
    return np.frombuffer(content, kind, offset=file.tell()).reshape(shape)
