"""Ensembles of LUT networks: a plain majority, or AdaBoost."""

from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from lut2hw.bits import map_slices
from lut2hw.learn.boosting import Method, train_members
from lut2hw.learn.counting import Ties
from lut2hw.learn.examples import Examples
from lut2hw.learn.layered import LayeredLearner, Widths
from lut2hw.learn.layers import Architecture, side_by_side
from lut2hw.learn.multiclass import (
    Strategy,
    binary_task,
    count_tasks,
    join,
    label_weights,
    voting_strategy,
)
from lut2hw.learn.rounding import WIDE_BITS, Rounding
from lut2hw.model import Logic, Vote
from lut2hw.progress import task


@dataclass(kw_only=True, eq=False, repr=False)
class LutEnsembleLearner(LayeredLearner):
    """A weighted vote of many small LUT networks.

    After `fit`, `alphas_` (tasks x members) holds the weights before rounding, and `weight_bits_`
    the bits of their magnitudes in the model. See `LayeredLearner` for the sizes.
    """

    kind = "lut-ensemble"

    layers: Annotated[Widths, Field(description="Tables in each hidden layer of a member.")] = (6,)
    ties: Annotated[
        Ties, Field(description="A tied or unseen entry is random, or follows its inputs.")
    ] = "random"
    members: Annotated[
        int, Field(description="Networks for each task of two classes.", ge=1, le=1_000_000)
    ] = 64
    method: Annotated[
        Method,
        Field(
            description="plain is a majority; boost is the thesis's AdaBoost on the heaviest rows; "
            "weighted is AdaBoost that counts every row by its weight."
        ),
    ] = "weighted"
    subset: Annotated[
        float, Field(description="boost: the share of the rows that trains a member.", gt=0, le=1)
    ] = 0.2
    weight_bits: Annotated[
        int | None,
        Field(
            description="Bits of each weight, less its sign; else the fewest that keep accuracy.",
            ge=1,
            le=WIDE_BITS,
        ),
    ] = None
    multiclass: Annotated[
        Strategy | None,
        Field(description="How classes become tasks; one-vs-all, or one-vs-one if plain."),
    ] = None

    def _architecture(self) -> Architecture:
        training = self.discard, self.patience, self.prune
        return Architecture(self.layers, self.arity, *training, self.ties)

    def _strategy(self, n_classes: int) -> Strategy:
        default = voting_strategy(n_classes) if self.method == "plain" else "one-vs-all"
        return self.multiclass or default

    def _networks_per_task(self) -> int:
        return self.members

    def _learn_circuit(
        self, examples: Examples, shape: Architecture, rng: np.random.Generator
    ) -> tuple[Logic, Vote, dict[str, Any]]:
        if self.method != "boost":
            self._warn_if_set("subset", "unless method is boost")
        if self.method == "plain":
            self._warn_if_set("weight_bits", "on a plain ensemble")
        strategy = self._strategy(examples.n_classes)
        bits = 1 if self.method == "plain" else self.weight_bits
        held = examples.held_out(0 if bits else self.validation, rng)
        training = examples.where(~held) if held.any() else examples
        rounding = self._train(training, shape, strategy, rng)
        self.alphas_ = rounding.alphas
        facts: dict[str, int] = {}
        if self.method != "plain":
            bits, facts = rounding.choose(examples, held, bits)
            facts |= {"weight_bits": bits, "negative_weights": int(np.sum(self.alphas_ < 0))}
        self.weight_bits_ = bits or 1
        return *join(rounding.margins(self.weight_bits_), examples.classes, strategy), facts

    def _train(
        self, examples: Examples, shape: Architecture, strategy: Strategy, rng: np.random.Generator
    ) -> Rounding:
        generators = rng.spawn(count_tasks(examples.n_classes, strategy))

        def train(part: slice) -> tuple[Logic, np.ndarray]:
            binary, own = binary_task(examples, strategy, part.start), generators[part.start]
            # Boosting balances the two sides itself, after its first member.
            plain = self.method == "plain"
            sides = label_weights(examples, strategy, part.start) if plain else (1, 1)
            options = sides, shape, self.method, self.members, self.subset
            networks, alphas = train_members(binary, *options, own, advance)
            return side_by_side(examples.n_bits, networks), alphas

        with task("Training members", len(generators) * self.members) as advance:
            members, alphas = zip(*map_slices(train, len(generators), largest=1), strict=True)
        return Rounding(members, np.array(alphas), strategy)
