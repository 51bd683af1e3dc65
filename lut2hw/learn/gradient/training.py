"""Sets wired tables up for descent: the defaults, what they may read, and the distortions."""

from dataclasses import replace

import numpy as np

from lut2hw import progress
from lut2hw.errors import InputError
from lut2hw.families import LUT_INPUTS
from lut2hw.learn.examples import Examples
from lut2hw.learn.gradient.blocks import MAX_ARITY
from lut2hw.learn.gradient.descent import Lesson, descend, judge_of_patience
from lut2hw.learn.gradient.feed import Feed
from lut2hw.learn.gradient.options import WiringOptions
from lut2hw.learn.gradient.sources import Sources, least_for_all
from lut2hw.learn.gradient.warps import Warps, pixel_grid
from lut2hw.learn.gradient.wired import Recipe, WiredTables
from lut2hw.limits import check_limit
from lut2hw.model import LogicBuilder, Model

_TABLES_A_CLASS, _INPUT_LUTS_A_TABLE = 50, 0.4
_MOST_TABLES = 200_000
_ROWS_SEEN, _FEWEST_EPOCHS, _MOST_EPOCHS = 5_000_000, 10, 2_000
_SMALLEST_WARPED_SIDE = 16
_LEARNING_RATE = 0.1


def train_wired(
    examples: Examples,
    options: WiringOptions,
    rng: np.random.Generator,
    *,
    codes: np.ndarray | None = None,
    validation: float = 0.1,
) -> Model:
    """The model that `GradientLearner` learns. Its encoder has only the bits that are read.

    Distortions and edges need `codes`, the examples' quantised rows. The share `validation` is
    held out only if `options.patience` is set.
    """
    recipe, grid = _recipe(examples, options), pixel_grid(examples.encoder)
    if grid is None and (options.augment or options.mirror):
        raise InputError(
            "augment and mirror need images whose pixels have one port format and are encoded by "
            "thresholds; give rows of shape height x width (x channels), or leave them out"
        )
    pixels = codes if options.edges else None
    sources = Sources(examples, pixels, recipe.lut_inputs, recipe.input_luts, rng)
    held_share = validation if options.patience else 0
    lesson = Lesson.of(sources.examples, held_share, rng, options.class_weight)
    judge, warps = judge_of_patience(lesson, options.patience), None
    if grid is not None and codes is not None:
        usual = min(grid.shape[:2]) >= _SMALLEST_WARPED_SIDE
        strength = float(usual) if options.augment is None else options.augment
        if strength or options.mirror:
            warps = Warps(lesson.examples.encoder, grid, codes, strength, options.mirror, rng)
    wired = WiredTables(sources, Feed(lesson, warps, rng), recipe, rng)

    rows = len(lesson.training)
    epochs = options.epochs or min(max(_FEWEST_EPOCHS, _ROWS_SEEN // rows), _MOST_EPOCHS)
    with progress.task("Descending", epochs * rows) as advance:
        outcome = descend(wired, epochs, options.patience, judge, advance)
    facts = {"tables": recipe.tables, "arity": recipe.arity, **outcome.facts()}
    return replace(_without_unread_bits(outcome.model), origin=facts)


def _recipe(examples: Examples, options: WiringOptions) -> Recipe:
    classes, encoder = examples.n_classes, examples.encoder
    tables = options.tables or _TABLES_A_CLASS * classes
    lut_inputs = LUT_INPUTS[options.target] if options.target else options.arity or MAX_ARITY
    arity = min(options.arity or lut_inputs, examples.n_bits)
    if tables < classes:
        raise InputError(f"{classes} classes need a table each; raise tables from {tables}")
    check_limit(tables, _MOST_TABLES, "tables with learned wiring")
    luts = options.input_luts
    if luts is None and pixel_grid(encoder) is not None:
        one_bit_each = min(tables, least_for_all(encoder, lut_inputs))
        luts = round(_INPUT_LUTS_A_TABLE * tables + one_bit_each)
    rate = options.learning_rate or _LEARNING_RATE
    return Recipe(tables, arity, lut_inputs, luts, rate, options.temperature)


def _without_unread_bits(model: Model) -> Model:
    encoder, logic = model.encoder, model.logic
    read = np.unique(logic.fanin[logic.fanin < logic.n_inputs])
    builder, place = LogicBuilder(len(read)), np.zeros(logic.n_inputs, int)
    place[read] = np.arange(len(read))
    fewer = replace(
        encoder, feature=encoder.feature[read], op=encoder.op[read], constant=encoder.constant[read]
    )
    return Model(fewer, builder.build(builder.add_logic(logic, place)), model.head)
