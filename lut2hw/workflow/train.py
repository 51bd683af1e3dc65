"""From a source of data to a trained Model."""

import re
import shlex
import warnings
from dataclasses import fields, replace
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from lut2hw.data import Dataset, load_dataset
from lut2hw.data.cells import is_number
from lut2hw.errors import InputError, suggest
from lut2hw.files import naming
from lut2hw.model import Model, Table
from lut2hw.workflow.learners import learner_class

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

    from lut2hw.learn.base import Learner

Record = TypeVar("Record", bound="DataclassInstance")

# Up to here a column may hold classes, however few rows each has.
_FEW_CLASSES = 20
_ROWS_TO_JUDGE = 50
_NAME_OF_A_KEY = re.compile(r"(?i:(^|[\W_])(id|key|index|serial)([\W_]|$))|[a-z]I[dD]$")


def train(kind: str, data: Any, **options: Any) -> Model:
    """Train a learner of this `kind` on the training split of `data`.

    `data` is a Dataset, or anything that `load_dataset` reads. `options` are the fields of the
    estimator, with `seed` for `random_state`, and `label`, which names the label's column.
    """
    label = options.pop("label", None)
    learner = make_learner(kind, options)
    dataset = load_dataset(data, split="train", label=label)
    labels = dataset.required_labels()
    with naming(dataset.source):
        _refuse_poor_guess(dataset, labels)
        _warn_of_twins(labels)
        _warn_of_identifiers(dataset.features)
        model = learner.fit(dataset.features, labels).model_
    return remembering_columns(model, dataset)


def remembering_columns(model: Model, dataset: Dataset) -> Model:
    """The model that knows which columns of its training file were the label, or left out."""
    if dataset.roles is None:
        return model
    return replace(model, origin={**model.origin, "columns": dataset.roles.to_origin()})


def make_learner(kind: str, options: dict[str, Any]) -> "Learner":
    """The estimator with these options, which have been checked."""
    return make_record(kind, learner_class(kind), options)


def make_record(command: str, record: type[Record], options: dict[str, Any]) -> Record:
    """A dataclass of a command's options, all checked. `seed` stands for `random_state`."""
    from lut2hw.learn.base import checked_options

    known = [field.name for field in fields(record)]
    given = {"random_state" if name == "seed" else name: value for name, value in options.items()}
    for name in given:
        if name not in known:
            raise InputError(f"{command} has no option {name!r}. {suggest(name, [*known, 'seed'])}")
    return checked_options(record(**given))


def _refuse_poor_guess(dataset: Dataset, labels: np.ndarray) -> None:
    """The last column is the label only by custom, so it must at least look like one."""
    if dataset.roles is None or not dataset.roles.guessed:
        return
    classes = np.unique(labels).tolist()
    measured = labels.dtype.kind == "U" and all(is_number(c) and "." in c for c in classes[:3])
    if len(classes) == 1 < len(labels):
        reason = f"holds only {classes[0]!r}"
    elif measured or len(classes) > max(_FEW_CLASSES, len(labels) // 4):
        reason = f"holds {len(classes):,} different values, such as {classes[-1]!r}"
    else:
        return
    raise InputError(
        f"no column is named 'label', and the last one {reason}; name the label's column with "
        "--label NAME or --label NUMBER"
    )


def _warn_of_identifiers(table: Table) -> None:
    """A row's number or key tells nothing of new rows, but in a sorted file gives labels away."""
    if len(table) < _ROWS_TO_JUDGE:
        return
    for index, name in enumerate(table.names or ()):
        first = table.column(index)[:_ROWS_TO_JUDGE]
        if first.dtype.kind == "f" or len(set(first.tolist())) < len(first):
            continue
        # Rows that were held out leave gaps in a count.
        counts = first.dtype.kind in "iu" and np.median(np.diff(first.astype(float))) == 1
        if counts or first.dtype.kind not in "iu" or _NAME_OF_A_KEY.search(name):
            advice = f"unless it is a feature, leave it out with --drop {shlex.quote(name)}"
            warnings.warn(f"column {name!r} looks like an identifier; {advice}", stacklevel=3)


def _warn_of_twins(labels: np.ndarray) -> None:
    """`Cat` beside `cat` is most likely a slip, but `A` beside `a` is not."""
    seen: dict[str, str] = {}
    for label in np.unique(labels).tolist() if labels.dtype.kind == "U" else ():
        if (twin := seen.setdefault(label.casefold(), label)) != label and len(label) > 1:
            warnings.warn(f"the labels {twin!r} and {label!r} are two classes", stacklevel=3)
