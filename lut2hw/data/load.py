"""Picks the reader for a source of data."""

import difflib
import os
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

from lut2hw import progress
from lut2hw.data import arrays, idx
from lut2hw.data.dataset import Column, Dataset, Request, Split
from lut2hw.data.fit import fitted
from lut2hw.data.labels import labels_of_array
from lut2hw.errors import InputError
from lut2hw.files import naming, unpacked_name
from lut2hw.formats.npz_file import read_npy, read_npz
from lut2hw.model import Model

PIECE_BYTES = 1 << 24
_NAMES = ("digits", "mnist", "fashion-mnist")
_NOT_READ = {
    ".xls": "save the sheet as CSV",
    ".xlsx": "save the sheet as CSV",
    ".ods": "save the sheet as CSV",
    ".parquet": "save it as CSV, or pass a frame to the Python API",
    ".json": "save it as CSV",
    ".arff": "save it as CSV, or name an OpenML set as openml:NAME",
    ".zip": "unpack it first",
    ".lut2hw": "it is a model, which comes before the data in a command",
}


def load_dataset(
    source: Any,
    *,
    split: Split = "train",
    label: Column | None = None,
    drop: Iterable[Column] = (),
    text: Iterable[Column] = (),
    header: int | None = None,
    decimal: str | None = None,
    model: Model | None = None,
) -> Dataset:
    """Read rows and their labels.

    `source` is a CSV, TSV, NPZ, NPY, PLA or IDX file, plain or compressed; a folder of IDX files;
    `digits`, `mnist`, `fashion-mnist` or `openml:NAME`; a frame or an array; or a pair of rows
    and labels. `split` picks from a source that has both splits.

    `label` is the label's column, or its array in an NPZ file. The columns in `drop` are left out,
    and those in `text` are categories even if they hold numbers. `header` is the line of a text
    file's header, or 0 for none, and `decimal` its decimal mark; both are found if not given.
    With a `model`, the columns are those that it reads, and the label may be absent.
    """
    request = Request(split, label, _columns(drop), _columns(text), header, decimal, model)
    (dataset,) = _load(source, request, in_pieces=False)
    return dataset


def load_pieces(source: Any, model: Model, **options: Any) -> Iterator[Dataset]:
    """The test rows that `load_dataset` gives for a model, in pieces of a few megabytes.

    Tables of text and NPY files are read piece by piece, so they may be of any length. Any other
    source is one piece. `source` may also be an iterator of Datasets.
    """
    if isinstance(source, Iterator):
        if not isinstance(first := next(source, None), Dataset):
            kind = type(source).__name__
            raise InputError(f"cannot read rows from a {kind}; give a path, a frame or an array")
        return chain([first], source)
    columns = {name: _columns(options.get(name, ())) for name in ("drop", "text")}
    return _load(source, Request(**{"split": "test", **options, **columns}, model=model), True)


def _load(source: Any, request: Request, in_pieces: bool) -> Iterator[Dataset]:
    if request.split not in ("train", "test"):
        raise InputError(f"the split must be 'train' or 'test', not {request.split!r}")
    if request.decimal not in (None, ".", ","):
        raise InputError(f"the decimal mark must be '.' or ',', not {request.decimal!r}")
    if isinstance(source, Dataset):
        yield source
        return
    is_file = isinstance(source, str | os.PathLike)
    name, rows, warned = str(source) if is_file else "the data", 0, set[int]()
    with naming(name), nullcontext() if in_pieces else progress.task(f"Reading {Path(name).name}"):
        pieces = (
            _read(Path(source), request, in_pieces) if is_file else [_in_memory(source, request)]
        )
        for piece in filter(len, pieces):
            if piece.labels is not None and len(piece.labels) != len(piece):
                raise InputError(f"there are {len(piece):,} rows but {len(piece.labels):,} labels")
            features = replace(piece.features, first_row=rows)
            if request.model is not None:
                features = fitted(features, request.model, warned)
            yield replace(piece, features=features, source=name)
            rows += len(piece)
        if not rows:
            raise InputError("there are no rows")


def is_named(source: str) -> bool:
    """Whether this is the name of a well-known set. A file of that name would come first."""
    return source in _NAMES or source.startswith("openml:")


def _not_found(path: Path) -> InputError:
    beside = sorted(each.name for each in path.parent.iterdir()) if path.parent.is_dir() else []
    near = difflib.get_close_matches(path.name.lower(), [*beside, *_NAMES], n=1, cutoff=0.75)
    known = f"The sets known by name are {', '.join(_NAMES)} and openml:NAME."
    hint = f"Did you mean {near[0]!r}?" if near else "Check the path." if path.suffix else known
    return InputError(f"there is no such file or folder. {hint}")


def _columns(given: Column | Iterable[Column]) -> tuple[Column, ...]:
    return (given,) if isinstance(given, str | int) else tuple(given)


def _in_memory(source: Any, request: Request) -> Dataset:
    if isinstance(source, tuple) and len(source) == 2:
        return arrays.with_labels(*source, request)
    return arrays.split_table(source, request)


def _read(path: Path, request: Request, in_pieces: bool) -> Iterable[Dataset]:
    suffix = Path(unpacked_name(path)).suffix
    if is_named(str(path)) and not path.exists():
        from lut2hw.data.named import read_named

        return [_relabelled(read_named(str(path), request.split), request)]
    if path.is_dir():
        return [_relabelled(idx.read_idx_folder(path, request.split), request)]
    if not path.exists():
        raise _not_found(path)
    if suffix == ".npz":
        return [arrays.of_archive(read_npz(path), request)]
    if suffix == ".npy":
        pieces = read_npy(path, PIECE_BYTES if in_pieces else None)
        return (arrays.split_table(rows, request) for rows in pieces)
    if suffix == ".pla":
        from lut2hw.formats.pla import read_examples

        features, outputs, _ = read_examples(path)
        return [_relabelled(Dataset(features, labels_of_array(outputs)), request)]
    if idx.is_idx(path):
        return [_relabelled(idx.read_idx_images(path), request)]
    if suffix in _NOT_READ:
        raise InputError(f"a {suffix} file cannot be read as data; {_NOT_READ[suffix]}")
    from lut2hw.data.delimited import read_delimited, read_delimited_pieces

    return read_delimited_pieces(path, request) if in_pieces else [read_delimited(path, request)]


def _relabelled(dataset: Dataset, request: Request) -> Dataset:
    """Apply the options on columns to a source that knows its own labels."""
    if dataset.labels is None:
        return arrays.split_table(dataset.features, request)
    chosen = arrays.with_labels(dataset.features, dataset.labels, request)
    return replace(chosen, is_split=dataset.is_split)
