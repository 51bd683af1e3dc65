"""A layer of voting tables whose wiring learns along with their entries."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from lut2hw.learn.gradient.batch import Batch, add_rows
from lut2hw.learn.gradient.blocks import ROWS, Layer, count_votes, forward, rewire, step_entries
from lut2hw.learn.gradient.feed import Feed
from lut2hw.learn.gradient.loss import natural_temperature
from lut2hw.learn.gradient.sources import Sources
from lut2hw.model import LogicBuilder, Model, Vote

_CANDIDATES, _KEPT = 24, 12
_WARM_STEPS, _STEPS_A_DRAW = 100, 50
# Shares of the training: sources are withdrawn between the first two, and after the third the
# entries settle on the final wiring.
_NARROWING_FROM, _NARROWING_TO, _REWIRING_TO = 0.05, 0.5, 0.9
# However few steps there are, sources are withdrawn in this many rounds.
_FEWEST_ROUNDS = 12
# The temperature is the natural one, times the heat.
_FIRST_HEAT, _MOST_HEAT, _HEAT_STEP, _CAUTION = 1.4, 8, 0.1, 0.45
_FIRST_ENTRIES, _POOL = 0.1, 1 << 16
_BLOCKS_A_REPORT = 32


class Recipe(NamedTuple):
    """`WiringOptions`, with the defaults filled in. The target's LUT has `lut_inputs`."""

    tables: int
    arity: int
    lut_inputs: int
    input_luts: int | None
    rate: float
    temperature: float | None


class WiredTables:
    """`Tables` of which table `i` votes for class `i % classes`."""

    def __init__(
        self, sources: Sources, feed: Feed, recipe: Recipe, rng: np.random.Generator
    ) -> None:
        self._examples = examples = sources.examples
        self._sources, self._feed, self._recipe, self._rng = sources, feed, recipe, rng
        tables, arity = recipe.tables, recipe.arity
        self._voted = (np.arange(tables) % examples.n_classes).astype(np.uint32)
        self._most_votes = -(-tables // examples.n_classes)
        self._fill_pool()
        self._head = Vote.of_groups(examples.classes, self._voted)
        self._natural_temperature, self._heat = natural_temperature(self._head), 1.0
        self._set_temperature(0)
        candidates = self._draw((tables, arity, _CANDIDATES))
        entries = rng.uniform(-_FIRST_ENTRIES, _FIRST_ENTRIES, (tables, 1 << arity))
        self._layer = Layer(
            pins=candidates[:, :, 0].copy(),
            words=np.zeros(tables, np.uint64),
            entries=entries.astype(np.float32),
            moments=np.zeros((2, *entries.shape), np.float32),
            candidates=candidates,
            merit=np.zeros(candidates.shape, np.float32),
            spread=np.zeros((tables, arity), np.float32),
            addresses=np.empty((tables, ROWS), np.uint8),
            outputs=np.empty((tables, ROWS), np.uint8),
        )
        self._block = np.zeros((len(sources.prices), ROWS), np.uint8)
        self._scores = np.empty((examples.n_classes, ROWS), np.int32)
        self._batch = Batch(
            self._block.copy(), np.empty(self._scores.shape, np.float32), np.zeros(3)
        )
        self._filled = self._steps = 0
        self._narrowed, self._first_price = 0.0, sources.prices[sources.live].sum()

    @property
    def may_stop(self) -> bool:
        """Whether the sources on offer have come down to `input_luts`."""
        return self._recipe.input_luts is None or self._narrowed == 1

    def learn_epoch(self, start: float, end: float) -> Iterator[int]:
        """See `Tables`."""
        rows = len(self._feed.lesson.training)
        for first in range(0, rows, _BLOCKS_A_REPORT * ROWS):
            last = min(first + _BLOCKS_A_REPORT * ROWS, rows)
            for seen in range(first, last, ROWS):
                self._learn_block(start + (end - start) * seen / rows)
            yield last - first
        if end == 1:
            self._narrow(1)

    def rounded(self) -> Model:
        """See `Tables`."""
        builder = LogicBuilder(self._examples.n_bits)
        pins = self._sources.signals(builder, self._layer.pins)
        outputs = builder.add_packed(pins, self._layer.words[:, None], "votes")
        return Model(self._examples.encoder, builder.build(outputs), self._head)

    def _learn_block(self, done: float) -> None:
        """Look at a block, and step if that fills the batch. `done` runs from 0 to 1."""
        block, sources, weights = self._block, self._sources, self._feed.lesson.class_weights
        labels = self._feed.fill(block, sources.bits)
        sources.fill_probes(block)
        forward(self._layer, block)
        count_votes(self._layer.outputs, self._voted, self._scores)
        judged = (
            block,
            sources.live,
            labels,
            self._scores,
            self._most_votes,
            self._temperature,
            weights,
        )
        self._filled = add_rows(self._batch, self._filled, *judged, self._rng.random())
        drawing = False
        if self._filled == ROWS:
            self._filled, self._steps = 0, self._steps + 1
            self._step(done)
            self._adjust_heat()
            self._set_temperature(done)
            drawing = self._steps % _STEPS_A_DRAW == 0
        due = min(1, (done - _NARROWING_FROM) / (_NARROWING_TO - _NARROWING_FROM))
        if due == 1 or due - self._narrowed > (0 if drawing else 1 / _FEWEST_ROUNDS):
            self._narrow(due)
        if drawing and done < _REWIRING_TO:
            self._redraw()

    def _narrow(self, share: float) -> None:
        """Go this share of the way to `input_luts`, withdrawing the sources missed the least."""
        sources, layer, luts = self._sources, self._layer, self._recipe.input_luts
        if luts is None or self.may_stop:
            return
        self._narrowed = share
        others = np.where(layer.candidates == layer.pins[:, :, None], -np.inf, layer.merit)
        lead = layer.merit.max(axis=2) - np.maximum(others.max(axis=2), layer.merit.min(axis=2))
        worth = np.bincount(layer.pins.ravel(), lead.ravel() + 1e-6, len(sources.prices))
        allowed = (luts + 1) ** share * (self._first_price + 1) ** (1 - share) - 1
        sources.narrow(worth, allowed, fewest=self._recipe.arity)
        self._fill_pool()
        gone = np.ones(len(sources.prices), bool)
        gone[sources.live] = False
        lost = gone[layer.candidates]
        layer.candidates[lost] = self._draw(int(lost.sum()))
        np.copyto(layer.merit, layer.merit.min(axis=2, keepdims=True), where=lost)
        best = np.take_along_axis(layer.candidates, layer.merit.argmax(axis=2)[:, :, None], axis=2)
        np.copyto(layer.pins, best[:, :, 0], where=gone[layer.pins])

    def _step(self, done: float) -> None:
        layer, (block, slopes, _) = self._layer, self._batch
        pace = min(1, self._steps / _WARM_STEPS) * (1 + math.cos(math.pi * done)) / 2
        forward(layer, block)
        if done < _REWIRING_TO:
            rewire(layer, block, slopes, self._voted, self._steps, pace)
        step_entries(layer, slopes, self._voted, self._recipe.rate * pace)

    def _adjust_heat(self) -> None:
        """Raise the temperature for as long as the softmax is surer than its errors warrant.

        Otherwise, on noisy data, the rows that cannot be learned would steer the descent.
        """
        doubt, errors, rows = self._batch.tally.tolist()
        self._batch.tally[:] = 0
        guessing = rows * (1 - 1 / self._examples.n_classes)
        wanted = errors * (1 + _CAUTION * (1 - errors / guessing))
        self._heat *= math.exp(_HEAT_STEP * (wanted - doubt) / (wanted + doubt + 1e-9))
        self._heat = min(max(self._heat, 1), _MOST_HEAT)

    def _set_temperature(self, done: float) -> None:
        heat = max(self._heat, _FIRST_HEAT + (1 - _FIRST_HEAT) * done)
        self._temperature = self._recipe.temperature or heat * self._natural_temperature

    def _fill_pool(self) -> None:
        """List the live sources, each as often as it is to be drawn."""
        live = self._sources.live
        spreads = self._sources.spreads[live]
        self._pool = np.repeat(live, np.ceil(spreads * _POOL / spreads.sum()).astype(int))

    def _draw(self, shape: int | tuple[int, ...]) -> np.ndarray:
        return self._pool[self._rng.integers(len(self._pool), size=shape, dtype=np.uint32)]

    def _redraw(self) -> None:
        """Replace each pin's worse candidates with new ones, level with the last that stays."""
        merit, candidates = self._layer.merit, self._layer.candidates
        kept = np.argsort(-merit, axis=2, kind="stable")[:, :, :_KEPT]
        for array in (merit, candidates):
            array[:, :, :_KEPT] = np.take_along_axis(array, kept, axis=2)
        candidates[:, :, _KEPT:] = self._draw((*merit.shape[:2], _CANDIDATES - _KEPT))
        merit[:, :, _KEPT:] = merit[:, :, _KEPT - 1, None]
