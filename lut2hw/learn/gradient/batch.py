"""Collects the rows that there is most to learn from.

A forward pass costs a tenth of a backward one, and most rows soon have next to no slope. So a row
joins the batch with a chance that follows its slope, which is then divided by that chance.
"""

from typing import NamedTuple

import numpy as np

from lut2hw.bits import kernel
from lut2hw.learn.gradient.blocks import ROWS
from lut2hw.learn.gradient.loss import odds_of, odds_to_slopes

# A row is sure to join if the wrong classes have this much of the softmax.
_SURE = 0.3


class Batch(NamedTuple):
    """A `block` of chosen rows, and the `slopes` (classes x ROWS) of their loss by each score.

    `tally` sums, over all rows offered, the softmax's doubt in its answer, the errors, and 1.
    """

    block: np.ndarray
    slopes: np.ndarray
    tally: np.ndarray


@kernel
def add_rows(
    batch: Batch,
    filled: int,
    block: np.ndarray,
    live: np.ndarray,
    labels: np.ndarray,
    scores: np.ndarray,
    most_votes: int,
    temperature: float,
    class_weights: np.ndarray,
    luck: float,
) -> int:
    """Add rows of `block` after the first `filled`, while there is room; return the new count.

    Only the `live` signals are copied. No score is above `most_votes`, and `luck` is from 0 to 1.
    """
    slope, into, slopes = np.empty(len(scores), np.float32), batch.block, batch.slopes
    # Scores are whole numbers, so their odds can be looked up.
    odds = np.empty(most_votes + 1, np.float32)
    for behind in range(len(odds)):
        odds[behind] = odds_of(behind / temperature)
    doubt = errors = rows = 0.0
    for row in range(ROWS):
        top, label = scores[0, row], labels[row]
        for c in range(len(scores)):
            top = max(top, scores[c, row])
        for c in range(len(scores)):
            slope[c] = odds[top - scores[c, row]]
        total, weight = odds_to_slopes(slope, label), class_weights[label]
        doubt += weight * (1 - 1 / total)
        errors += weight * (scores[label, row] < top)
        rows += weight
        chance = min(1.0, -weight * slope[label] / _SURE)
        luck += chance
        if luck >= 1 and filled < ROWS and chance > 0:
            for bit in live:
                into[bit, filled] = block[bit, row]
            for c in range(len(scores)):
                slopes[c, filled] = slope[c] * weight / chance
            luck, filled = luck - 1, filled + 1
    for i, value in enumerate((doubt, errors, rows)):
        batch.tally[i] += value
    return filled
