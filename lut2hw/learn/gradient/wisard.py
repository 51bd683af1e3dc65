"""The slides' WiSARD: random wiring, random entries, gradient steps, rounding."""

from dataclasses import replace

import numpy as np

from lut2hw import progress
from lut2hw.learn.examples import Examples
from lut2hw.learn.gradient.descent import Lesson, descend, judge_of_patience
from lut2hw.learn.gradient.network import check_entries
from lut2hw.learn.gradient.options import RelaxedOptions
from lut2hw.learn.gradient.relaxed import RelaxedModel
from lut2hw.learn.gradient.row_steps import RowSteps, epochs_and_rate
from lut2hw.learn.gradient.sources import bit_spreads
from lut2hw.limits import MAX_NODES, check_limit
from lut2hw.model import LogicBuilder, Model, Vote

DEFAULT_ARITY = 6
# A wider table has entries only for the addresses that the training rows reach.
_MAX_FULL_ARITY = 14
_FEWEST_TUPLES, _MOST_TUPLES = 32, 200


def gradient_wisard(
    examples: Examples,
    arity: int,
    tuples: int | None,
    options: RelaxedOptions,
    rng: np.random.Generator,
    *,
    shared: bool,
    validation: float,
) -> Model:
    """Each class gets `tuples` tables, each of which reads `arity` different bits.

    If `shared`, the classes' tables read the same tuples, as in a symbolic WiSARD. The share
    `validation` is held out only if `options.patience` is set.
    """
    per_class = tuples or min(max(_FEWEST_TUPLES, 2 * examples.n_bits // arity), _MOST_TUPLES)
    blank = _blank_wisard(examples, arity, per_class, shared, rng)
    relaxed = RelaxedModel(
        blank, forward=options.forward, temperature=options.temperature, planes=examples.planes
    )
    rng.random(out=relaxed.entries, dtype=np.float32)
    lesson = Lesson.of(examples, validation if options.patience else 0, rng)
    epochs, rate = epochs_and_rate(options, relaxed.soft, len(lesson.training))
    steps, judge = RowSteps(relaxed, lesson, rate, rng), judge_of_patience(lesson, options.patience)
    with progress.task("Descending", epochs * len(lesson.training)) as advance:
        outcome = descend(steps, epochs, options.patience, judge, advance)
    return replace(outcome.model, origin={"arity": arity, "tuples": per_class, **outcome.facts()})


def _blank_wisard(
    examples: Examples, arity: int, per_class: int, shared: bool, rng: np.random.Generator
) -> Model:
    tables = per_class * examples.n_classes
    check_limit(tables, MAX_NODES, "tables")
    sparse = arity > _MAX_FULL_ARITY
    check_entries(tables * min(1 << arity, len(examples)) if sparse else tables << arity)
    odds = bit_spreads(examples)
    odds /= odds.sum()
    drawn = per_class if shared else tables
    fanin = [rng.choice(len(odds), arity, replace=False, p=odds) for _ in range(drawn)]
    fanin *= tables // drawn
    builder = LogicBuilder(examples.n_bits)
    if sparse:
        outputs = np.array([builder.add_sparse(pins, [], "ram") for pins in fanin])
    else:
        outputs = builder.add_layer(fanin, np.zeros((tables, 1 << arity), bool), "ram")
    head = Vote.of_groups(examples.classes, np.arange(tables) // per_class)
    return Model(examples.encoder, builder.build(outputs), head)
