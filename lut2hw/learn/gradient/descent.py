"""The training loop: the schedule, the rows that judge, stopping early, and the epoch to keep."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from lut2hw.errors import InputError
from lut2hw.learn.examples import Examples
from lut2hw.learn.gradient.loss import class_weights
from lut2hw.learn.gradient.options import ClassWeight
from lut2hw.model import Model
from lut2hw.progress import Advance


class Tables(Protocol):
    """Tables with real entries, which know how to take steps."""

    @property
    def may_stop(self) -> bool:
        """Whether `rounded` would now give a model of the kind that was asked for."""

    def learn_epoch(self, start: float, end: float) -> Iterator[int]:
        """Go from one share of the training to another. Now and then, yield the rows just seen."""

    def rounded(self) -> Model:
        """The tables as the hardware would have them now."""


@dataclass(frozen=True, eq=False)
class Lesson:
    """The rows `training` (indices) of `examples` teach, and those marked `held` do not.

    `targets` hold the right answer to each row: a class index, or the output bits.
    """

    examples: Examples
    targets: np.ndarray
    class_weights: np.ndarray
    training: np.ndarray
    held: np.ndarray

    @classmethod
    def of(
        cls,
        examples: Examples,
        held_share: float,
        rng: np.random.Generator,
        class_weight: ClassWeight = None,
        targets: np.ndarray | None = None,
    ) -> "Lesson":
        """Hold out a share of each class. The targets are the labels, unless they are given."""
        held = examples.held_out(held_share, rng) if held_share else np.zeros(len(examples), bool)
        targets = examples.labels[:, None] if targets is None else targets
        weights = class_weights(class_weight, examples)
        return cls(examples, targets, weights, np.flatnonzero(~held), held)


class Judge:
    """Scores models on a lesson's held-out rows or, if there are none, on all of them."""

    def __init__(self, lesson: Lesson) -> None:
        judged = lesson.held if lesson.held.any() else ~lesson.held
        self._rows, self._targets = lesson.examples.where(judged), lesson.targets[judged]
        self._weights = lesson.class_weights[self._rows.labels]

    def accuracy(self, model: Model) -> float:
        """The share of the rows that it answers right, by the weights of their classes."""
        answers = model.answers_for_planes(self._rows.planes, len(self._rows))
        right = np.all(answers.reshape(self._targets.shape) == self._targets, axis=1)
        return float(np.average(right, weights=self._weights))


class Outcome(NamedTuple):
    """The `model` as it was after `epoch` of the `epochs` run, and a judge's score, if any."""

    model: Model
    epoch: int
    epochs: int
    accuracy: float | None

    def facts(self) -> dict[str, float]:
        """What a new model's `origin` says of its training."""
        if self.accuracy is None:
            return {"epochs": self.epochs}
        judged = {"best_epoch": self.epoch, "held_out_accuracy": round(self.accuracy, 4)}
        return {"epochs": self.epochs, **judged}


def judge_of_patience(lesson: Lesson, patience: int | None) -> Judge | None:
    """A new model is judged only to stop early, and only on rows that it has not seen."""
    if patience and not lesson.held.any():
        raise InputError("patience needs held-out rows; raise validation, or leave patience out")
    return Judge(lesson) if patience else None


def descend(
    tables: Tables, epochs: int, patience: int | None, judge: Judge | None, advance: Advance
) -> Outcome:
    """Train, and keep the epoch that the judge likes best, or else the last.

    After `patience` epochs without a gain, the rest of the schedule is fitted into as many more:
    much is gained as the rate falls, so it is left to fall, but quickly.
    """
    best, record, record_epoch = None, -1.0, 0
    done, epoch = 0.0, 0
    while epoch < epochs:
        start, epoch = done, epoch + 1
        done = 1.0 if epoch == epochs else done + (1 - done) / (epochs - epoch + 1)
        for rows in tables.learn_epoch(start, done):
            advance(rows)
        if judge is None or not tables.may_stop:
            continue
        accuracy = judge.accuracy(model := tables.rounded())
        # Of equally good epochs the later has the wider margins.
        if accuracy >= record:
            best = Outcome(model, epoch, epochs, accuracy)
        if accuracy > record:
            record, record_epoch = accuracy, epoch
        elif patience and epoch - record_epoch >= patience:
            epochs = min(epochs, epoch + patience)
    return best._replace(epochs=epochs) if best else Outcome(tables.rounded(), epoch, epochs, None)
