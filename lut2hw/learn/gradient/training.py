"""Trains wired tables: the defaults, the schedule, and stopping early."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from lut2hw import progress
from lut2hw.errors import InputError, suggest
from lut2hw.learn.examples import Examples
from lut2hw.learn.gradient.blocks import ROWS
from lut2hw.learn.gradient.feed import Feed
from lut2hw.learn.gradient.options import ClassWeight, WiringOptions
from lut2hw.learn.gradient.sources import Sources, least_for_all
from lut2hw.learn.gradient.warps import Warps, pixel_grid
from lut2hw.learn.gradient.wired import Recipe, WiredTables
from lut2hw.limits import check_limit
from lut2hw.model import Encoder, Logic, LogicBuilder, Model, Vote

_TABLES_A_CLASS, _INPUT_LUTS_A_TABLE = 50, 0.4
_MOST_TABLES = 200_000
_ROWS_SEEN, _FEWEST_EPOCHS, _MOST_EPOCHS = 5_000_000, 10, 2_000
_SMALLEST_WARPED_SIDE = 16
_BLOCKS_A_REPORT = 32


class _Checkpoint(NamedTuple):
    accuracy: float
    epoch: int
    circuit: tuple[Logic, Vote]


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
    held = examples.held_out(validation if options.patience else 0, rng)
    if options.patience and not held.any():
        raise InputError("patience needs held-out rows; raise validation, or leave patience out")
    rows = np.flatnonzero(~held)
    epochs = options.epochs or min(max(_FEWEST_EPOCHS, _ROWS_SEEN // len(rows)), _MOST_EPOCHS)

    pixels = codes if options.edges else None
    sources = Sources(examples, pixels, recipe.arity, recipe.input_luts, rng)
    examples, warps = sources.examples, None
    if grid is not None and codes is not None:
        usual = min(grid.shape[:2]) >= _SMALLEST_WARPED_SIDE
        strength = float(usual) if options.augment is None else options.augment
        if strength or options.mirror:
            warps = Warps(examples.encoder, grid, codes, strength, options.mirror, rng)
    wired, feed = WiredTables(sources, recipe, rng), Feed(examples, rows, warps, rng)

    best, epoch, judges = None, 0, examples.where(held)
    schedule = _Schedule(epochs, blocks=-(-len(rows) // ROWS))
    for epoch in schedule.run(wired, feed):
        if options.patience and wired.within_budget:
            circuit = wired.circuit()
            right = judges.answers(*circuit) == judges.labels
            accuracy = float(np.average(right, weights=recipe.class_weights[judges.labels]))
            if best is None or accuracy > best.accuracy:
                best = _Checkpoint(accuracy, epoch, circuit)
            elif epoch - best.epoch >= options.patience:
                # Much is gained as the rate falls, so let it fall, but quickly.
                schedule.epochs = min(schedule.epochs, epoch + options.patience)
    facts: dict[str, float] = {"tables": recipe.tables, "arity": recipe.arity, "epochs": epoch}
    if best:
        facts |= {"best_epoch": best.epoch, "held_out_accuracy": round(best.accuracy, 4)}
    logic, head = best.circuit if best else wired.circuit()
    return Model(*_without_unread_bits(examples.encoder, logic), head, origin=facts)


@dataclass
class _Schedule:
    """So many `epochs` of so many `blocks`. Lowering `epochs` on the way hastens the rest."""

    epochs: int
    blocks: int

    def run(self, wired: WiredTables, feed: Feed) -> Iterator[int]:
        """Train, and yield the number of each epoch once done."""
        done, epoch = 0.0, 0
        with progress.task("Descending", self.epochs) as advance:
            while epoch < self.epochs:
                stride = (1 - done) / ((self.epochs - epoch) * self.blocks)
                for block in range(self.blocks):
                    wired.learn(feed, done + block * stride)
                    if block % _BLOCKS_A_REPORT == 0:
                        advance(0)
                done, epoch = done + self.blocks * stride, epoch + 1
                if epoch == self.epochs:
                    wired.narrow(1)
                advance(1)
                yield epoch


def _recipe(examples: Examples, options: WiringOptions) -> Recipe:
    classes, encoder = examples.n_classes, examples.encoder
    tables, arity = options.tables or _TABLES_A_CLASS * classes, min(options.arity, examples.n_bits)
    if tables < classes:
        raise InputError(f"{classes} classes need a table each; raise tables from {tables}")
    check_limit(tables, _MOST_TABLES, "tables with learned wiring")
    luts = options.input_luts
    if luts is None and pixel_grid(encoder) is not None:
        luts = round(_INPUT_LUTS_A_TABLE * tables + min(tables, least_for_all(encoder, arity)))
    weights = _class_weights(options.class_weight, examples)
    return Recipe(tables, arity, luts, options.learning_rate, options.temperature, weights)


def _without_unread_bits(encoder: Encoder, logic: Logic) -> tuple[Encoder, Logic]:
    read = np.unique(logic.fanin[logic.fanin < logic.n_inputs])
    builder, place = LogicBuilder(len(read)), np.zeros(logic.n_inputs, int)
    place[read] = np.arange(len(read))
    fewer = replace(
        encoder, feature=encoder.feature[read], op=encoder.op[read], constant=encoder.constant[read]
    )
    return fewer, builder.build(builder.add_logic(logic, place))


def _class_weights(given: ClassWeight, examples: Examples) -> np.ndarray:
    """Each class's weight in the loss, scaled so that the rows' mean is 1."""
    sizes = np.bincount(examples.labels, minlength=examples.n_classes)
    weights = np.ones(examples.n_classes)
    if given == "balanced":
        weights /= np.maximum(sizes, 1)
    elif isinstance(given, dict):
        names = [str(label) for label in examples.classes]
        for label, weight in given.items():
            if label in examples.classes:
                weights[examples.classes.index(label)] = weight
            elif str(label) in names:
                weights[names.index(str(label))] = weight
            else:
                raise InputError(
                    f"class_weight names {label!r}, which is no class. {suggest(str(label), names)}"
                )
    return weights / np.average(weights, weights=sizes)
