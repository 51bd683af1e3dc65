"""Rows of raw features, whatever array or frame they came in."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from lut2hw.errors import InputError


@dataclass(frozen=True, eq=False)
class Table:
    """Raw features: one numeric matrix (rows x columns), or a tuple of columns of mixed types.

    A column holds numbers, or text (dtype `str` or `object`). `names` is None where the source
    has none; `image_shape` is the shape of a row before it was flattened. A piece of a longer
    table starts at its row `first_row`, counted from 0; scattered rows have their `places` in it.
    """

    values: np.ndarray | tuple[np.ndarray, ...]
    names: tuple[str, ...] | None = None
    image_shape: tuple[int, ...] | None = None
    first_row: int = 0
    places: np.ndarray | None = None

    def __len__(self) -> int:
        if isinstance(self.values, tuple):
            return len(self.values[0]) if self.values else 0
        return len(self.values)

    @property
    def width(self) -> int:
        """The number of columns."""
        return len(self.values) if isinstance(self.values, tuple) else self.values.shape[1]

    def column(self, index: int) -> np.ndarray:
        """One column, not copied."""
        return self.values[index] if isinstance(self.values, tuple) else self.values[:, index]

    def rows(self, which: slice | np.ndarray) -> "Table":
        """The table of some rows."""
        values, first, places = self.values, self.first_row, self.places
        if places is not None:
            places = places[which]
        elif isinstance(which, slice):
            first += which.indices(len(self))[0]
        else:
            places = np.arange(first, first + len(self))[which]
        kept = tuple(c[which] for c in values) if isinstance(values, tuple) else values[which]
        return Table(kept, self.names, self.image_shape, first, places)

    def columns(self, which: Sequence[int]) -> "Table":
        """The table of some columns, in the order given."""
        if list(which) == list(range(self.width)):
            return self
        names = self.names and tuple(self.names[index] for index in which)
        if isinstance(self.values, tuple):
            kept = tuple(self.values[index] for index in which)
            return Table(kept, names, None, self.first_row, self.places)
        # Without a label at either end the columns are still neighbours, and need no copy.
        run = range(which[0], which[-1] + 1) if len(which) else range(0)
        picked = slice(run.start, run.stop) if list(which) == list(run) else which
        return Table(self.values[:, picked], names, None, self.first_row, self.places)

    def describe_row(self, index: int | np.integer) -> str:
        """How a message refers to a row."""
        place = self.first_row + index if self.places is None else self.places[index]
        return f"row {place + 1}"

    def describe_column(self, index: int) -> str:
        """How a message refers to a column."""
        return f"column {self.names[index]!r}" if self.names else f"column {index + 1}"


def as_table(rows: Any) -> Table:
    """Take a Table, a pandas or Polars frame, or an array of any order, type and row shape."""
    if isinstance(rows, Table):
        return rows
    if hasattr(rows, "columns"):
        return _frame_as_table(rows)
    if hasattr(rows, "toarray"):
        raise InputError("sparse matrices are not supported; pass rows.toarray()")
    try:
        array = np.asarray(rows)
    except ValueError:
        raise InputError("the rows differ in length") from None
    if array.dtype.names:
        return Table(tuple(_column(array[name]) for name in array.dtype.names), array.dtype.names)
    if array.ndim < 2:
        raise InputError(
            f"expected rows x features, not an array of shape {array.shape}. "
            "Reshape your data: for one row, pass [row]"
        )
    image_shape = array.shape[1:] if array.ndim > 2 else None
    matrix = array.reshape(len(array), int(np.prod(array.shape[1:])))
    if matrix.dtype.kind in "biuf":
        return Table(_column(matrix), None, image_shape)
    if not isinstance(rows, np.ndarray):
        # NumPy would turn the numbers of a mixed list into text.
        matrix = np.asarray(rows, dtype=object).reshape(matrix.shape)
    return Table(tuple(_column(column) for column in matrix.T), None, image_shape)


def _frame_as_table(frame: Any) -> Table:
    keys = list(frame.columns)
    if len(set(keys)) < len(keys):
        twice = next(key for key in keys if keys.count(key) > 1)
        raise InputError(f"two columns are named {twice!r}; rename one")
    # pandas numbers the columns of a frame that was given no names.
    names = tuple(map(str, keys)) if any(isinstance(key, str) for key in keys) else None
    return Table(tuple(_column(frame[key].to_numpy()) for key in keys), names)


def _column(values: np.ndarray) -> np.ndarray:
    """Numbers in a native type that the kernels take, or else text."""
    kind = values.dtype.kind
    if kind == "O" and all(isinstance(v, int | float | np.number | np.bool_) for v in values):
        return _column(np.array(values.tolist()) if values.size else values.astype(np.int64))
    if kind == "b":
        return values.view(np.uint8)
    if kind in "iuf":
        return values.astype(values.dtype.newbyteorder("="), copy=False)
    if kind in "OUST":
        return values.astype(str) if kind == "S" else values
    if kind == "c":
        raise InputError("Complex data not supported; pass the real and imaginary parts apart")
    raise InputError(f"features of type {values.dtype} are not supported; pass numbers or text")
