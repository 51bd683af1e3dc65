"""Fine-tunes the tables of any Model."""

from dataclasses import replace
from typing import Any

import numpy as np

from lut2hw import progress
from lut2hw.bits import map_slices
from lut2hw.errors import InputError
from lut2hw.learn.base import json_options
from lut2hw.learn.examples import Examples, encode_rows
from lut2hw.learn.gradient.descent import Judge, Lesson, Outcome, descend
from lut2hw.learn.gradient.options import FinetuneOptions
from lut2hw.learn.gradient.relaxed import RelaxedModel
from lut2hw.learn.gradient.row_steps import RowSteps, epochs_and_rate
from lut2hw.model import Model

# Steps that suit one layer wreck a deep model or a shared hash table, so smaller ones are tried.
_RATE_SHARES = (1, 1 / 4, 1 / 16)
# A tenth of fewer rows would judge mostly by luck.
_HELD_OUT, _FEWEST_TO_HOLD_OUT = 0.1, 5000


def finetune_tables(
    model: Model, rows: Any, targets: np.ndarray, options: FinetuneOptions
) -> Model:
    """The most accurate of `model` and its rounded form after each epoch, at each rate tried.

    They are judged on the held-out rows or, if there are none, on all. `targets` are as in
    `RelaxedModel`. The result's `origin["finetune"]` tells what happened.
    """
    table, rng = model.encoder.match(rows), np.random.default_rng(options.random_state)
    planes = encode_rows(model.encoder, table)
    start = RelaxedModel(
        model,
        fixed=options.fixed,
        forward=options.forward,
        temperature=options.temperature,
        planes=planes,
    )
    if not start.network.trained.any():
        raise InputError("no table is left to tune: the model has none, or all are fixed")
    lesson = _lesson(model, planes, start.checked_targets(targets, len(table)), options, rng)
    epochs, first_rate = epochs_and_rate(options, start.soft, len(lesson.training))
    rates = [first_rate * share for share in ((1,) if options.learning_rate else _RATE_SHARES)]
    judge, seeds = Judge(lesson), rng.spawn(len(rates))

    with progress.task("Descending", len(rates) * epochs * len(lesson.training)) as advance:

        def trial(part: slice) -> tuple[Outcome, float | None]:
            steps = RowSteps(start.copy(), lesson, rates[part.start], seeds[part.start])
            return descend(steps, epochs, options.patience, judge, advance), steps.rate

        trials = map_slices(trial, len(rates), largest=1)
    given = Outcome(model, 0, 0, judge.accuracy(model))
    best, rate = max([(given, None), *trials], key=lambda tried: tried[0].accuracy or 0)
    facts = {
        "options": json_options(options),
        "judged_on": "held-out rows" if lesson.held.any() else "training rows",
        "accuracy_before": given.accuracy,
        "accuracy_after": best.accuracy,
        "epoch": best.epoch,
        "learning_rate": rate,
    }
    return replace(best.model, origin={**model.origin, "finetune": facts})


def _lesson(
    model: Model,
    planes: np.ndarray,
    targets: np.ndarray,
    options: FinetuneOptions,
    rng: np.random.Generator,
) -> Lesson:
    """A single output bit counts as two classes, and several as one."""
    has_classes, share = targets.shape[1] == 1, options.validation
    if options.class_weight and not has_classes:
        raise InputError("a model of several output bits has no classes; leave class_weight out")
    if share is None:
        share = _HELD_OUT if len(targets) >= _FEWEST_TO_HOLD_OUT else 0
    examples = Examples(model.encoder, planes, targets[:, 0] * has_classes, model.classes or (0, 1))
    return Lesson.of(examples, share, rng, options.class_weight, targets)
