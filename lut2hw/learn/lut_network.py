"""The LUT network of Chatterjee's "Learning and Memorization", with the thesis's additions."""

from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from lut2hw.learn.counting import Evidence, Ties
from lut2hw.learn.examples import Examples
from lut2hw.learn.layered import LayeredLearner, Widths
from lut2hw.learn.layers import Architecture, side_by_side, train_network
from lut2hw.learn.multiclass import (
    Margin,
    Strategy,
    binary_task,
    count_tasks,
    join,
    label_weights,
    voting_strategy,
)
from lut2hw.model import Logic, Vote
from lut2hw.progress import task

_DEFAULT_LAYERS = (256, 64, 16)


@dataclass(kw_only=True, eq=False, repr=False)
class LutNetworkLearner(LayeredLearner):
    """Layers of randomly wired tables, each of which memorises the commonest label at an address.

    After `fit`, `table_accuracies_` holds an array for each layer: the accuracy of every trained
    table on the rows of its task. See `LayeredLearner` for the sizes.
    """

    kind = "lut-network"

    layers: Annotated[
        Widths | None, Field(description="Tables in each hidden layer; by default 256,64,16.")
    ] = None
    ties: Annotated[
        Ties | None,
        Field(
            description="A tied or unseen entry is random, as in the thesis, or follows its "
            "inputs, which is far better on few rows; random if layers is given."
        ),
    ] = None
    vote: Annotated[
        bool, Field(description="End a network in a majority of its last layer, not in one table.")
    ] = False
    multiclass: Annotated[
        Strategy | None,
        Field(description="How classes are split into tasks; one-vs-one up to 32 classes."),
    ] = None

    def _architecture(self) -> Architecture:
        hidden = _DEFAULT_LAYERS if self.layers is None else self.layers
        ties = self.ties or ("inputs" if self.layers is None else "random")
        training = self.discard, self.patience, self.prune
        return Architecture(hidden, self.arity, *training, ties, self.vote)

    def _strategy(self, n_classes: int) -> Strategy:
        return self.multiclass or voting_strategy(n_classes)

    def _networks_per_task(self) -> int:
        return 1

    def _learn_circuit(
        self, examples: Examples, shape: Architecture, rng: np.random.Generator
    ) -> tuple[Logic, Vote, dict[str, Any]]:
        strategy = self._strategy(examples.n_classes)
        count = count_tasks(examples.n_classes, strategy)
        margins, accuracies = [], []
        with task("Training layers", count * len(shape.widths)) as advance:
            for index, own in enumerate(rng.spawn(count)):
                binary = binary_task(examples, strategy, index)
                zero, one = label_weights(examples, strategy, index)
                evidence = Evidence.of_planes(binary.class_planes, [-zero, one], shape.arity)
                layers = train_network(binary.planes, evidence, shape, own, advance).layers
                margins.append(Margin.of_votes(side_by_side(examples.n_bits, [layers])))
                total = np.bincount(binary.labels, minlength=2) @ [zero, one]
                accuracies.append([(1 + layer.margins / total) / 2 for layer in layers])
        self.table_accuracies_ = [np.concatenate(layer) for layer in zip(*accuracies, strict=True)]
        means = [round(float(layer.mean()), 4) for layer in self.table_accuracies_]
        facts = {"ties": shape.ties, "layer_accuracy": means}
        return *join(margins, examples.classes, strategy), facts
