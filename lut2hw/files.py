"""Reading users' files, writing outputs atomically, and finding the files that ship with us."""

import bz2
import gzip
import io
import lzma
import os
import uuid
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any, Literal

from lut2hw.errors import InputError
from lut2hw.limits import MAX_UNPACKED_BYTES, check_limit, check_packing

PathLike = str | os.PathLike[str]

_UNPACKERS: dict[str, Callable[..., Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".lzma": lzma.open,
}
_READ_STEP = 1 << 24


def unpacked_name(path: PathLike) -> str:
    """The file's name in lower case, less a compression suffix: `A.CSV.gz` gives `a.csv`."""
    name = Path(Path(path).name.lower())
    return name.stem if name.suffix in _UNPACKERS else name.name


@contextmanager
def naming(path: PathLike) -> Iterator[None]:
    """Put the file's name before the message of any input error raised inside."""
    try:
        yield
    except InputError as error:
        if str(error).startswith(f"{path}:"):
            raise
        raise InputError(f"{path}: {error}") from None


@contextmanager
def reading(path: PathLike) -> Iterator[None]:
    """As `naming`, and make an input error of any failure to read or unpack the file."""
    with naming(path):
        try:
            yield
        except (OSError, EOFError, lzma.LZMAError, zlib.error) as error:
            reason = getattr(error, "strerror", None) or error
            raise InputError(f"cannot be read: {reason}") from None


def read_in_steps(path: PathLike, size: int = _READ_STEP) -> Iterator[bytes]:
    """The content of a file, `size` bytes at a time, unpacked if its suffix says so."""
    unpack = _UNPACKERS.get(Path(path).suffix.lower(), nullcontext)
    with reading(path), Path(path).open("rb") as packed, unpack(packed) as stream:
        while step := stream.read(size):
            if stream is not packed:
                check_packing(stream.tell(), packed.tell())
            yield step


def read_bytes(path: PathLike) -> bytes:
    """The whole content of a file, unpacked if its suffix says that it is compressed."""
    content = io.BytesIO()
    with reading(path):
        check_limit(Path(path).stat().st_size, MAX_UNPACKED_BYTES, "bytes")
        for step in read_in_steps(path):
            content.write(step)
            check_limit(content.tell(), MAX_UNPACKED_BYTES, "bytes")
    return content.getvalue()


def read_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    """A file in a ZIP archive, of no more than the size that it declares."""
    # Only these methods stop at the declared size, however much the data would unpack to.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise zipfile.BadZipFile(f"{member.filename!r} is neither stored nor deflated")
    with archive.open(member) as stream:
        return stream.read(member.file_size + 1)


def read_text(path: PathLike) -> str:
    """The content of a UTF-8 text file, less any byte order mark."""
    try:
        return read_bytes(path).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}: line {line} is not UTF-8 text; save the file as UTF-8") from None


def write_atomically(path: PathLike, content: bytes | str) -> None:
    """Write a whole file or leave the earlier one as it was. Makes missing folders."""
    target = Path(path).resolve()
    draft = target.with_name(f".{uuid.uuid4().hex}.part")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            draft.write_bytes(content.encode() if isinstance(content, str) else content)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}") from None


def shipped(folder: Literal["hdl_templates", "sim", "boards"]) -> Path:
    """A folder that lies inside the package once installed, and beside it in a checkout."""
    package = Path(__file__).parent
    return package / folder if (package / folder).is_dir() else package.parent / folder
