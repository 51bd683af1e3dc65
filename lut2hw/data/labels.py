"""Labels as they are read, and as they are matched with a model's classes."""

import re
from collections import Counter
from collections.abc import Sequence
from decimal import Decimal

import numpy as np

from lut2hw.data.cells import is_missing
from lut2hw.errors import InputError
from lut2hw.model import Label
from lut2hw.model.arrays import distinct_and_indices
from lut2hw.model.encoder import category_text

# Not 007, whose zeros may matter; but 7.0 and 7e+00, which is how programs write 7.
_PLAIN_NUMBER = re.compile(r"[+-]?(0|[1-9][0-9]*)([.,][0-9]*)?([eE][+-]?[0-9]{1,2})?")
_ANY_NUMBER = re.compile(r"[+-]?[0-9]+([.,][0-9]*)?([eE][+-]?[0-9]{1,2})?")
_TRUTH = {"false": Decimal(0), "true": Decimal(1)}


def labels_of_texts(texts: Sequence[str]) -> np.ndarray:
    """Integers if all are whole numbers, and otherwise the texts, with '' for a missing one."""
    numbers = [_decimal(text) if _PLAIN_NUMBER.fullmatch(text) else None for text in texts]
    whole = [int(n) for n in numbers if n is not None and abs(n) < 2**63 and n == int(n)]
    if len(whole) == len(texts):
        return np.array(whole, np.int64)
    if sum(map(is_missing, texts)) + len(whole) == len(texts) and len(set(whole)) > 1:
        # Among numbers, NA is a gap; among words, it may be Namibia.
        texts = ["" if is_missing(text) else text for text in texts]
    return np.array(texts, str)


def labels_of_array(values: np.ndarray) -> np.ndarray:
    """One label a row, from a vector or from a matrix of output bits."""
    if values.ndim == 2 and values.shape[1] == 1:
        values = values[:, 0]
    if values.ndim == 2 and values.size and np.isin(values, (0, 1)).all():
        digits = np.ascontiguousarray(values, np.uint8) + ord("0")
        return digits.view(f"S{values.shape[1]}")[:, 0].astype(str)
    if values.ndim != 1:
        raise InputError(f"the labels have shape {values.shape}; give one label for each row")
    if values.dtype.kind in "biu" and np.can_cast(values.dtype, np.int64):
        return values.astype(np.int64)
    if values.dtype.kind == "f" and np.all((np.abs(values) < 2.0**53) & (values == values.round())):
        return values.astype(np.int64)
    cells = np.strings.decode(values, "utf-8", "replace") if values.dtype.kind == "S" else values
    return np.array([category_text(cell) for cell in cells.tolist()], str)


def class_indices(labels: np.ndarray, classes: Sequence[Label]) -> np.ndarray:
    """The index in `classes` of each label, or -1.

    A label is the class with the same text or else, if only one has it, with the same value: 1,
    1.0, "1", "01" and True are one label to files that went through different programs.
    """
    by_text = {str(label): index for index, label in enumerate(classes)}
    values = [_value(label) for label in classes]
    uses = Counter(values)
    by_value = {value: index for index, value in enumerate(values) if uses[value] == 1}
    distinct, inverse = distinct_and_indices(labels)
    found = [by_text.get(str(each), by_value.get(_value(each), -1)) for each in distinct.tolist()]
    return np.array(found, np.int64)[inverse]


def _value(label: Label) -> Decimal | str:
    text = str(label).strip()
    return _decimal(text) if _ANY_NUMBER.fullmatch(text) else _TRUTH.get(text.lower(), text)


def _decimal(text: str) -> Decimal:
    return Decimal(text.replace(",", "."))
