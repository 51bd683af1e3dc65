"""A model's answers on data, and how many are right."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from lut2hw import progress
from lut2hw.data import Dataset, load_pieces
from lut2hw.data.cells import is_number
from lut2hw.data.labels import class_indices, labels_of_array
from lut2hw.errors import InputError
from lut2hw.files import PathLike, naming
from lut2hw.formats import as_model
from lut2hw.model import Label, Model
from lut2hw.model.arrays import distinct_and_indices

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
    with progress.task("Predicting"):
        answers = [answers for _, answers in predict_pieces(model, data)]
    return answers[0] if len(answers) == 1 else np.concatenate(answers)


def predict_pieces(model: Model, data: Any) -> Iterator[tuple[Dataset, np.ndarray]]:
    """Each piece that `load_pieces` gives, and its answers."""
    for piece in load_pieces(data, model):
        with naming(piece.source):
            answers = model.predict(piece.features)
        yield piece, answers


def evaluate(model: Model | PathLike, data: Any) -> Evaluation:
    """Compare the model's answers with the labels of the test split of `data`."""
    model = as_model(model)
    with progress.task("Predicting"):
        if model.classes is None and model.output_bits > 1:
            return _compare_bits(predict_pieces(model, data))
        return _compare_classes(predict_pieces(model, data), model)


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


def true_bits(labels: np.ndarray, bits: int, first_row: int = 0) -> np.ndarray:
    """The labels as text; refuses any that is not so many 0s and 1s."""
    truth = labels.astype(str)
    misfit = (np.strings.str_len(truth) != bits) | (np.strings.strip(truth, "01") != "")
    if misfit.any():
        row = int(misfit.argmax())
        raise InputError(
            f"row {first_row + row + 1}: the model gives {bits} bits, but the label is "
            f"{truth[row].item()!r}. If the bits stand for a class, say how: "
            "`lut2hw import FILE -o MODEL --outputs one-hot` (or index, or scores)"
        )
    return truth


def _compare_bits(pieces: Iterable[tuple[Dataset, np.ndarray]]) -> Evaluation:
    rows = correct = 0
    for piece, answers in pieces:
        labels = piece.required_labels()
        with naming(piece.source):
            truth = true_bits(labels, answers.shape[1], rows)
        correct += int(np.count_nonzero(labels_of_array(answers) == truth))
        rows += len(truth)
    return Evaluation(correct / rows, rows, correct)


def _compare_classes(pieces: Iterable[tuple[Dataset, np.ndarray]], model: Model) -> Evaluation:
    # Which class a label means can depend on the other labels, so that is decided at the end.
    classes, tally = model.classes or (0, 1), Counter[tuple[Label, int]]()
    for piece, answers in pieces:
        distinct, given = distinct_and_indices(piece.required_labels())
        pairs = given * len(classes) + class_indices(answers.ravel(), classes)
        # The first row's pair comes first, since a message may quote its label.
        for some in (pairs[:1], pairs[1:]):
            seen, counts = np.unique(some, return_counts=True)
            label, answer = np.divmod(seen, len(classes))
            keys = zip(distinct[label].tolist(), answer.tolist(), strict=True)
            tally.update(dict(zip(keys, counts.tolist(), strict=True)))
    labels, answered = map(np.array, zip(*tally, strict=True))
    with naming(piece.source):
        truth = true_classes(labels, classes, model.positive)
    counts, known, rows = np.array(list(tally.values())), truth >= 0, tally.total()
    correct = int(counts[truth == answered].sum())
    totals = (correct / rows, rows, correct, int(counts[~known].sum()))
    if len(classes) > _MAX_CONFUSION_CLASSES:
        return Evaluation(*totals)
    confusion = np.zeros((len(classes), len(classes)), np.int64)
    np.add.at(confusion, (truth[known], answered[known]), counts[known])
    return Evaluation(*totals, classes, confusion.tolist())
