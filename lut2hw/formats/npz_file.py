"""NumPy's NPY and NPZ files, read without running code and within the size limits."""

import io
import math
import tokenize
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np
from numpy.lib import format as npy

from lut2hw.errors import InputError
from lut2hw.files import PathLike, naming, read_bytes, reading
from lut2hw.formats.archive import ZIP_MAGIC, unzip
from lut2hw.formats.unpickle import unpickle
from lut2hw.limits import MAX_UNPACKED_BYTES, check_limit

NPY_MAGIC = npy.MAGIC_PREFIX
_DAMAGE = (ValueError, TypeError, LookupError, SyntaxError, RecursionError, tokenize.TokenError)


class _Header(NamedTuple):
    shape: tuple[int, ...]
    dtype: np.dtype


def read_npy(path: PathLike, piece_bytes: int | None = None) -> Iterator[np.ndarray]:
    """The array in an NPY file, in pieces of about `piece_bytes` where the file allows it."""
    file = Path(path)
    with reading(path):
        header = None
        if file.suffix.lower() == ".npy" and file.is_file():
            with file.open("rb") as stream, _refusing_damage():
                header = _read_header(stream, size := file.stat().st_size)
        if header is None or header.dtype.hasobject:
            yield parse_npy(read_bytes(path))
        elif piece_bytes is None or size <= piece_bytes or not header.shape:
            with _refusing_damage():
                whole = np.load(file)
            yield whole
        else:
            rows = max(1, header.shape[0] * piece_bytes // size)
            for start in range(0, max(1, header.shape[0]), rows):
                # Pages count as the process's own until their map is closed.
                with _refusing_damage():
                    piece = np.array(np.load(file, mmap_mode="r")[start : start + rows])
                yield piece


def read_npz(path: PathLike) -> dict[str, np.ndarray]:
    """The arrays in an NPZ file, by name."""
    with naming(path):
        if not (content := read_bytes(path)).startswith(ZIP_MAGIC):
            raise InputError("not an NPZ file; write one with numpy.savez")
        members, arrays = unzip(content), {}
        # Each copy is let go once the next is made.
        del content
        for name in [name for name in members if name.endswith(".npy")]:
            with naming(name):
                arrays[name.removesuffix(".npy")] = parse_npy(members.pop(name))
        return arrays


def parse_npy(content: bytes) -> np.ndarray:
    """The array in the content of an NPY file. Objects are read by the inert unpickler."""
    stream = io.BytesIO(content)
    with _refusing_damage():
        if _read_header(stream, len(content)).dtype.hasobject:
            if not isinstance(array := unpickle(stream), np.ndarray):
                raise ValueError("its pickle holds no array")
            return array
        stream.seek(0)
        return npy.read_array(stream, allow_pickle=False)


@contextmanager
def _refusing_damage() -> Iterator[None]:
    try:
        # NumPy warns of headers that Python 2 wrote, and reads them well.
        with warnings.catch_warnings(action="ignore"):
            yield
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError(f"the array is damaged ({str(error)[:100]}); save it again") from None


def _read_header(stream: BinaryIO, length: int) -> _Header:
    """Refuses a header that promises more than the `length` of the whole file can hold."""
    if stream.read(len(NPY_MAGIC)) != NPY_MAGIC:
        raise InputError("not an NPY file; write one with numpy.save")
    stream.seek(0)
    oldest = npy.read_magic(stream) == (1, 0)
    shape, _, dtype = (npy.read_array_header_1_0 if oldest else npy.read_array_header_2_0)(stream)
    needed, present = math.prod(shape) * dtype.itemsize, length - stream.tell()
    # An empty axis hides no long one from the limit, which holds for what the file cannot back.
    extent = math.prod(abs(size) or 1 for size in shape) * max(1, dtype.itemsize)
    if extent > present:
        check_limit(extent, MAX_UNPACKED_BYTES, "bytes of array")
    if present < needed and not dtype.hasobject:
        raise InputError(f"the array is cut short: {present:,} of {needed:,} bytes; copy it again")
    return _Header(shape, dtype)
