"""What every reader is asked, and what it gives back."""

from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from lut2hw.errors import InputError
from lut2hw.model import Model, Table

Split = Literal["train", "test"]
Column = str | int
"""A column's name, or its number: the first is 1, and the last is -1."""


@dataclass(frozen=True)
class Request:
    """The arguments of `load_dataset`."""

    split: Split = "train"
    label: Column | None = None
    drop: tuple[Column, ...] = ()
    text: tuple[Column, ...] = ()
    header: int | None = None
    decimal: str | None = None
    model: Model | None = None


@dataclass(frozen=True)
class Roles:
    """Which of a file's `count` columns is the label and which are left out, counted from 0.

    A model keeps these in its origin, so that later files need no options.
    """

    count: int
    label: int | None = None
    label_name: str | None = None
    dropped: tuple[int, ...] = ()
    guessed: bool = False

    @property
    def features(self) -> list[int]:
        """The columns that remain."""
        others = {self.label, *self.dropped}
        return [index for index in range(self.count) if index not in others]

    def to_origin(self) -> dict[str, Any]:
        """The JSON values that `of_origin` reads."""
        dropped = list(self.dropped)
        return {"count": self.count, "label": self.label, "name": self.label_name, "drop": dropped}

    @classmethod
    def of_origin(cls, model: Model | None) -> "Roles | None":
        """The roles in the file that a model was trained on, if it knows them."""
        match model and model.origin.get("columns"):
            case {"count": int(n), "label": int(at), "name": str() | None as name, "drop": [*drop]}:
                return cls(n, at, name, tuple(index for index in drop if isinstance(index, int)))
        return None


@dataclass(frozen=True, eq=False)
class Dataset:
    """Rows of features, and a label for each if the source has labels.

    Labels are integers where all are whole numbers, and text otherwise. Several output bits make
    one label, a string of 0 and 1 with output 0 first. `roles` is None but for a table's columns.
    `is_split` says that the source keeps training and test rows apart, and that these are one part.
    """

    features: Table
    labels: np.ndarray | None
    source: str = "the data"
    roles: Roles | None = None
    is_split: bool = False

    def __len__(self) -> int:
        return len(self.features)

    def required_labels(self) -> np.ndarray:
        """The labels, for work that cannot do without any of them."""
        if self.labels is None:
            raise InputError(
                f"{self.source}: found no labels; name their column or array with --label"
            )
        if self.labels.dtype.kind == "U" and (missing := np.flatnonzero(self.labels == "")).size:
            row = self.features.describe_row(missing[0])
            raise InputError(f"{self.source}: {row} has no label; fill it in or drop the row")
        return self.labels

    def rows(self, which: slice | np.ndarray) -> "Dataset":
        """The data set of some rows."""
        labels = None if self.labels is None else self.labels[which]
        return replace(self, features=self.features.rows(which), labels=labels)

    def hold_out(self, test_share: float, seed: int = 0) -> tuple["Dataset", "Dataset"]:
        """Random training and test rows, each in their first order, alike on every machine."""
        count = max(1, round(test_share * len(self)))
        if count >= len(self):
            raise InputError(f"{self.source}: {len(self)} rows are too few to hold any out")
        # Unlike Generator, RandomState promises the same numbers in every NumPy version.
        held_out = np.random.RandomState(seed).permutation(len(self)) < count
        return self.rows(~held_out), self.rows(held_out)
