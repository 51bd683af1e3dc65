"""Steps on a relaxed model, one for each row, as the slides give them."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from lut2hw.learn.gradient.descent import Lesson
from lut2hw.learn.gradient.options import DescentOptions
from lut2hw.learn.gradient.relaxed import RelaxedModel
from lut2hw.learn.row_bits import by_rows
from lut2hw.model import Model

# The learning rate changes only between batches.
_BATCH_ROWS = 512
_FEWEST_EPOCHS, _MOST_EPOCHS, _FEWEST_STEPS = 8, 200, 100_000


def epochs_and_rate(options: DescentOptions, soft: bool, rows: int) -> tuple[int, float]:
    """Those of the options, or their defaults for this many rows."""
    epochs = min(max(_FEWEST_EPOCHS, _FEWEST_STEPS // rows), _MOST_EPOCHS)
    return options.epochs or epochs, options.learning_rate or (0.5 if soft else 0.2)


@dataclass(eq=False)
class RowSteps:
    """The `Tables` of `relaxed`. Over the training, the step's size falls evenly from `rate`."""

    relaxed: RelaxedModel
    lesson: Lesson
    rate: float
    rng: np.random.Generator
    may_stop = True

    def __post_init__(self) -> None:
        examples = self.lesson.examples
        self._packed = by_rows(examples.planes).view(np.uint8)
        self._targets = self.relaxed.checked_targets(self.lesson.targets, len(examples))

    def learn_epoch(self, start: float, end: float) -> Iterator[int]:
        """See `Tables`."""
        rows, n_bits, seen = self._shuffled(), self.lesson.examples.n_bits, 0
        for batch in np.array_split(rows, -(-len(rows) // _BATCH_ROWS)):
            bits = np.unpackbits(self._packed[batch], axis=1, count=n_bits, bitorder="little")
            done = start + (end - start) * seen / len(rows)
            self.relaxed.descend(bits, self._targets[batch], self.rate * (1 - done))
            seen += len(batch)
            yield len(batch)

    def rounded(self) -> Model:
        """See `Tables`."""
        return self.relaxed.rounded()

    def _shuffled(self) -> np.ndarray:
        """A row of a heavy class comes more often, since a longer step would only be clipped."""
        rows, weights = self.lesson.training, self.lesson.class_weights
        if np.ptp(weights) == 0:
            return self.rng.permutation(rows)
        odds = weights[self.lesson.examples.labels[rows]]
        return self.rng.choice(rows, len(rows), p=odds / odds.sum())
