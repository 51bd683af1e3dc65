"""From the labels that users give to class indices."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from lut2hw.errors import InputError, suggest
from lut2hw.limits import MAX_CLASSES, check_limit
from lut2hw.model import Label
from lut2hw.model.arrays import distinct_and_indices
from lut2hw.model.encoder import category_text
from lut2hw.model.head import as_labels


def index_classes(labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct labels, sorted, and the index among them of each row's label."""
    _refuse_missing(labels)
    try:
        classes, indices = distinct_and_indices(labels)
    except TypeError:
        raise InputError("the labels mix numbers and text; make them all one or other") from None
    for label in classes.tolist():
        if isinstance(label, float) and not label.is_integer():
            raise InputError(
                f"Unknown label type: continuous. The label {label} is no whole number, and lut2hw "
                "learns classes; check which column is the label, or cut its values into classes"
            )
    check_limit(len(classes), MAX_CLASSES, "classes")
    return classes, indices.astype(np.int32)


def resolve_positive(positive: Sequence[Label], classes: np.ndarray) -> tuple[Label, ...]:
    """The members of `classes` that `positive` names. `5`, `5.0` and `"5"` name the same one."""
    known = {category_text(label): label for label in as_labels(classes)}
    wanted = {_name_among(label, known) for label in positive}
    if not wanted:
        raise InputError("positive lists no label; name some, or leave the option out")
    if len(wanted) == len(known):
        raise InputError("positive lists every label, so no row is negative; leave some out")
    return tuple(label for name, label in known.items() if name in wanted)


def binarise(labels: Any, positive: Sequence[Label]) -> np.ndarray:
    """1 for each label that is among `positive`, and 0 for any other."""
    classes, indices = index_classes(np.ravel(labels))
    names = set(map(category_text, positive))
    return np.array([category_text(label) in names for label in classes.tolist()], int)[indices]


def _name_among(label: Label, known: dict[str, Label]) -> str:
    name = category_text(label)
    if name in known:
        return name
    try:
        number = float(label)
    except ValueError:
        number = np.nan
    for other, value in known.items():
        if value == number or (isinstance(value, bool) and other.lower() == name.lower()):
            return other
    raise InputError(f"positive: no row has the label {name!r}. {suggest(name, known)}")


def _refuse_missing(labels: np.ndarray) -> None:
    if labels.dtype.kind == "f":
        missing = ~np.isfinite(labels)
    elif labels.dtype.kind == "O":
        missing = np.array([not isinstance(v, str) and not category_text(v) for v in labels], bool)
    else:
        return
    if missing.any():
        raise InputError(
            f"row {missing.argmax() + 1}: the label is missing (NaN) or infinite; "
            "fill it in or drop the row"
        )
