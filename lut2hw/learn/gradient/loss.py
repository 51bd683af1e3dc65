"""The loss that all descent lowers: the cross-entropy of scores over a temperature."""

import numpy as np

from lut2hw.bits.jit import borrowing, inlined
from lut2hw.errors import InputError, suggest
from lut2hw.learn.examples import Examples
from lut2hw.learn.gradient.options import ClassWeight
from lut2hw.model import Vote

# The odds fall no further, which keeps slopes clear of the slow denormal numbers.
_FARTHEST_BEHIND = 30.0


@inlined
def odds_of(behind: float) -> float:
    """The odds, against the best class, of one whose score is this far behind."""
    return np.exp(-min(behind, _FARTHEST_BEHIND))


@inlined
def odds_to_slopes(odds: np.ndarray, label: int) -> float:
    """Replace each class's odds by the loss's derivative by its score, and give their sum."""
    total = odds[0]
    for score in range(1, len(odds)):
        total += odds[score]
    for score in range(len(odds)):
        odds[score] /= total
    odds[label] -= 1
    return total


@borrowing
def cross_entropy(totals: np.ndarray, label: int, slope: np.ndarray) -> float:
    """The loss of one row's scores. Fills `slope` with its derivative by each score."""
    top = totals[0]
    for value in totals:
        top = max(top, value)
    for score in range(len(totals)):
        slope[score] = odds_of(top - totals[score])
    return np.log(odds_to_slopes(slope, label)) + top - totals[label]


@borrowing
def logistic_loss(totals: np.ndarray, bits: np.ndarray, slope: np.ndarray) -> float:
    """As `cross_entropy`, where each score is the log odds of a bit of its own."""
    loss = 0.0
    for score in range(len(totals)):
        slope[score] = 1 / (1 + np.exp(-totals[score])) - bits[score]
        loss += np.logaddexp(0.0, totals[score]) - bits[score] * totals[score]
    return loss


def natural_temperature(head: Vote) -> float:
    """Near the spread of a score whose votes are random."""
    squares = np.bincount(head.voted, head.weight.astype(float) ** 2)
    return float(0.28 * np.sqrt(squares.max(initial=0)))


def class_weights(given: ClassWeight, examples: Examples) -> np.ndarray:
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
