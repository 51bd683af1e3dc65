"""A model's answers on data, and how many are right."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from lut2hw import progress
from lut2hw.data import load_dataset
from lut2hw.data.cells import is_number
from lut2hw.data.labels import class_indices, labels_of_array
from lut2hw.errors import InputError
from lut2hw.files import PathLike, naming
from lut2hw.formats import as_model
from lut2hw.model import Label, Model

_MAX_CONFUSION_CLASSES = 300


@dataclass(frozen=True)
class Evaluation:
    """`unknown` counts the rows whose label is no class of the model; they count as wrong.

    `confusion[t][p]` counts the rows of `classes[t]` that were answered `classes[p]`. Both are None
    for several output bits, where a row is right if every bit is, and past 300 classes.
    """

    accuracy: float
    rows: int
    correct: int
    unknown: int = 0
    classes: tuple[Label, ...] | None = None
    confusion: list[list[int]] | None = None

    def _repr_html_(self) -> str:
        from lut2hw.report.html import evaluation_html

        return evaluation_html(self)


def predict(model: Model | PathLike, data: Any) -> np.ndarray:
    """`model.predict` on the test split of a Dataset, or of anything that `load_dataset` reads."""
    model = as_model(model)
    dataset = load_dataset(data, split="test", model=model)
    with naming(dataset.source), progress.task("Predicting"):
        return model.predict(dataset.features)


def evaluate(model: Model | PathLike, data: Any) -> Evaluation:
    """Compare the model's answers with the labels of the test split of `data`."""
    model = as_model(model)
    dataset = load_dataset(data, split="test", model=model)
    labels, answers = dataset.required_labels(), predict(model, dataset)
    with naming(dataset.source):
        if model.classes is None and model.output_bits > 1:
            return _compare_bits(labels, answers)
        classes = model.classes or (0, 1)
        truth = true_classes(labels, classes, model.positive)
    answered = class_indices(answers.ravel(), classes)
    correct, known = int(np.count_nonzero(truth == answered)), truth >= 0
    counts = (correct / len(truth), len(truth), correct, int(np.count_nonzero(~known)))
    if len(classes) > _MAX_CONFUSION_CLASSES:
        return Evaluation(*counts)
    pairs = np.bincount((truth * len(classes) + answered)[known], minlength=len(classes) ** 2)
    return Evaluation(*counts, classes, pairs.reshape(len(classes), -1).tolist())


def true_classes(
    labels: np.ndarray, classes: Sequence[Label], positive: Sequence[Label] | None
) -> np.ndarray:
    """The index in `classes` of each label, or -1; refuses labels of which none is a class."""
    # Where the positive labels are words, 0 and 1 can only be labels that are already binary.
    worded = not any(is_number(str(label)) for label in positive or ())
    if positive is not None and not (worded and np.all(class_indices(labels, (0, 1)) >= 0)):
        labels = (class_indices(labels, positive) >= 0).astype(np.int64)
    truth = class_indices(labels, classes)
    if np.all(truth < 0):
        shown = ", ".join(map(repr, classes[:5])) + (", ..." if len(classes) > 5 else "")
        raise InputError(
            f"no label is a class of the model: the first is {labels[0].item()!r}, and the classes "
            f"are {shown}. Check the label's column, or name it with --label"
        )
    return truth


def true_bits(labels: np.ndarray, bits: int) -> np.ndarray:
    """The labels as text; refuses any that is not so many 0s and 1s."""
    truth = labels.astype(str)
    misfit = (np.strings.str_len(truth) != bits) | (np.strings.strip(truth, "01") != "")
    if misfit.any():
        row = int(misfit.argmax())
        raise InputError(
            f"row {row + 1}: the model gives {bits} bits, but the label is {truth[row].item()!r}. "
            "If the bits stand for a class, say how: `lut2hw import FILE -o MODEL --outputs "
            "one-hot` (or index, or scores)"
        )
    return truth


def _compare_bits(labels: np.ndarray, answers: np.ndarray) -> Evaluation:
    truth = true_bits(labels, answers.shape[1])
    correct = int(np.count_nonzero(labels_of_array(answers) == truth))
    return Evaluation(correct / len(truth), len(truth), correct)
