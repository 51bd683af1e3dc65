"""Helpers for the read-only arrays that models are made of."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from lut2hw.errors import InputError


def freeze(record: Any, **dtypes: DTypeLike) -> None:
    """Replace the named fields of a frozen dataclass by flat, read-only copies."""
    for name, dtype in dtypes.items():
        given = np.asarray(getattr(record, name))
        require(given.ndim == 1, f"{name} must have one dimension")
        require(given.size == 0 or given.dtype.kind in "biu", f"{name} must hold integers")
        array = given.astype(dtype)
        require(np.array_equal(array, given), f"{name} does not fit in {array.dtype}")
        array.flags.writeable = False
        object.__setattr__(record, name, array)


def require(condition: bool | np.bool_, message: str) -> None:
    """Refuse a model that breaks a rule."""
    if not condition:
        raise InputError(message)


def require_starts(starts: np.ndarray, groups: int, items: int, name: str) -> None:
    """Check that `starts` cuts `items` into `groups` consecutive slices."""
    fits = len(starts) == groups + 1 and starts[0] == 0 and starts[-1] == items
    require(fits and np.all(starts[1:] >= starts[:-1]), f"{name} does not match the data it cuts")


def within(values: np.ndarray, count: int | np.ndarray) -> bool:
    """Whether every value is an index below `count`."""
    return bool(np.all((values >= 0) & (values < count)))


def starts_of(lengths: ArrayLike) -> np.ndarray:
    """Where each of consecutive slices of these lengths starts, and where the last ends."""
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])


def owners(starts: np.ndarray) -> np.ndarray:
    """For each item, the index of the slice that holds it."""
    return np.repeat(np.arange(len(starts) - 1), np.diff(starts))


def require_ascending(values: np.ndarray, owner: np.ndarray, name: str) -> None:
    """Check that values rise strictly among neighbours that have the same owner."""
    rising = (values[1:] > values[:-1]) | (owner[1:] != owner[:-1])
    require(np.all(rising), f"{name} must be sorted and distinct")


def distinct_and_indices(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`np.unique` with its inverse, several times as fast where few values are distinct."""
    distinct = np.unique(values)
    return distinct, distinct.searchsorted(values)
