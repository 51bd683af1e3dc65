"""One trial, as a worker runs it. It touches no file of the sweep's, so it may run anywhere."""

import hashlib
import json
import time
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import joblib

from lut2hw.compiler import TARGETS, compile_model
from lut2hw.data import Dataset
from lut2hw.model import Label
from lut2hw.workflow.auto.search import counted_luts
from lut2hw.workflow.evaluate import evaluate
from lut2hw.workflow.learners import learner_class
from lut2hw.workflow.train import train


@dataclass(frozen=True)
class Trial:
    """`options` are the keys of a `train` section, and `accuracy` is on the validation rows.

    `model` is the path of the model's file. A trial that failed has only its `error`.
    """

    name: str
    options: dict[str, Any]
    luts: int | None = None
    accuracy: float | None = None
    seconds: float | None = None
    model: str | None = None
    error: str | None = None
    test_accuracy: float | None = None


Outcome = tuple[Trial, bytes]
"""A trial, and the content of its model's file."""


@dataclass(frozen=True, eq=False)
class Task:
    """What all trials share."""

    training: Dataset
    validation: Dataset
    positive: tuple[Label, ...] | None
    target: str
    synth: bool

    def name_of(self, options: dict[str, Any]) -> str:
        """A name that changes with anything that could change the trial's result."""
        text = json.dumps([self._digest, options], sort_keys=True)
        return f"{options['kind']}-{hashlib.sha256(text.encode()).hexdigest()[:12]}"

    @cached_property
    def _digest(self) -> str:
        rows = [(part.features, part.labels) for part in (self.training, self.validation)]
        return str(joblib.hash([rows, self.positive, self.target, self.synth]))


def run_trial(task: Task, trial: Trial) -> Outcome:
    """Train, measure the accuracy, and count the LUTs."""
    start, options = time.perf_counter(), trial.options | {"positive": task.positive}
    kind = str(options.pop("kind"))
    if hasattr(learner_class(kind), "target"):
        options["target"] = task.target
    model = train(kind, task.training, **options)
    if kind == "auto":
        luts = model.origin["luts"]
    elif task.synth:
        luts = counted_luts(model, task.target)
    else:
        luts = compile_model(model, TARGETS[task.target]).estimate()["luts"]
    accuracy, seconds = evaluate(model, task.validation).accuracy, time.perf_counter() - start
    return Trial(trial.name, trial.options, luts, accuracy, round(seconds, 2)), model.to_bytes()
