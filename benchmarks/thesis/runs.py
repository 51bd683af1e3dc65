"""The thesis's architectures, and their accuracies on Binary-MNIST."""

from functools import cache
from typing import Any, NamedTuple

import numpy as np

from benchmarks.common import binary_mnist
from lut2hw import AigClassifier, LutEnsembleClassifier, LutNetworkClassifier, WisardClassifier
from lut2hw.learn.estimators import Estimator

SEEDS = 3
WIDE, NARROW = (1024,) * 5, (64,) * 5
DISCARDING = {"discard": 50, "patience": 10}
# The thesis trains on all rows and keeps its weights as floats.
UNROUNDED = {"weight_bits": 32}
_ESTIMATORS = {
    estimator.kind: estimator
    for estimator in (AigClassifier, LutEnsembleClassifier, LutNetworkClassifier, WisardClassifier)
}


class Accuracy(NamedTuple):
    """On the training rows and on the test rows."""

    train: float
    test: float


def network(**options: Any) -> dict[str, Any]:
    """The options of the thesis's usual network, but for those given."""
    return {"kind": "lut-network", "layers": WIDE, "arity": 8, **options}


def ensemble(method: str, **options: Any) -> dict[str, Any]:
    """The options of the thesis's usual ensemble, but for those given."""
    usual = {"kind": "lut-ensemble", "members": 1024, "layers": NARROW, "arity": 2}
    return {**usual, "method": method, **options}


def fit(kind: str, **options: Any) -> Estimator:
    """A learner that has seen the training rows."""
    return _ESTIMATORS[kind](**options).fit(*binary_mnist("train"))


def accuracy_of(learner: Estimator) -> Accuracy:
    """Of a learner that has been fitted."""
    return Accuracy(*(learner.score(*binary_mnist(split)) for split in ("train", "test")))


def accuracy(options: dict[str, Any]) -> Accuracy:
    """The mean over the usual seeds."""
    return Accuracy(*np.mean(accuracies(options, SEEDS), axis=0))


def accuracies(options: dict[str, Any], seeds: int) -> list[Accuracy]:
    """One for each of the first `seeds` seeds."""
    return [_accuracy(frozenset(options.items()), seed) for seed in range(seeds)]


@cache
def _accuracy(options: frozenset[tuple[str, Any]], seed: int) -> Accuracy:
    return accuracy_of(fit(**dict(options), random_state=seed))
