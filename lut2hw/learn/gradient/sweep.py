"""Runs the passes over a batch of rows, one row at a time."""

import numpy as np

from lut2hw.bits import kernel
from lut2hw.bits.jit import borrowing
from lut2hw.learn.gradient.loss import cross_entropy, logistic_loss
from lut2hw.learn.gradient.network import Network, Scores
from lut2hw.learn.gradient.passes import (
    ROWS_A_WORD,
    Scratch,
    add_up,
    backward,
    forward,
    outer_addresses,
)

# How far a row goes: to its scores, to its gradient, or to a step down that gradient.
SCORE, GATHER, DESCEND = range(3)

# Descent skips the scores with a smaller slope, which is most of them once the model is good.
_NEGLIGIBLE = 0.005


@kernel
def sweep(
    network: Network,
    scores: Scores,
    work: Scratch,
    bits: np.ndarray,
    targets: np.ndarray,
    soft: bool,
    action: int,
    rate: float,
    gradient: np.ndarray,
) -> tuple[np.ndarray, float]:
    """The scores (rows x scores) of the rows `bits`, and the sum of their losses.

    GATHER adds to `gradient`; DESCEND steps and clips the entries after each row.
    """
    totals, slope = np.empty((len(bits), len(scores.bias))), np.empty(len(scores.bias))
    address_bytes, loss = 1, 0.0
    for place in network.outer_place:
        address_bytes = max(address_bytes, place // 8 + 1)
    for first in range(0, len(bits), ROWS_A_WORD):
        spelled = outer_addresses(network, bits[first : first + ROWS_A_WORD], address_bytes)
        for row in range(first, min(first + ROWS_A_WORD, len(bits))):
            forward(network, spelled, row - first, soft, work)
            add_up(scores, bits[row], work.value, totals[row])
            if action == SCORE:
                continue
            if scores.are_bits:
                loss += logistic_loss(totals[row], targets[row], slope)
            else:
                loss += cross_entropy(totals[row], targets[row, 0], slope)
            if action == GATHER:
                for i in range(backward(network, scores, slope, soft, work)):
                    gradient[work.touched[i]] += work.entry_slope[i]
            elif _drop_negligible(slope):
                touched = backward(network, scores, slope, soft, work)
                _step(network.entries, work.touched[:touched], work.entry_slope, rate)
    return totals, loss


@borrowing
def _drop_negligible(slope: np.ndarray) -> bool:
    """Tells whether any slope is left."""
    left = False
    for score in range(len(slope)):
        slope[score] *= abs(slope[score]) >= _NEGLIGIBLE
        left |= slope[score] != 0
    return left


@borrowing
def _step(entries: np.ndarray, touched: np.ndarray, slopes: np.ndarray, rate: float) -> None:
    for i in range(len(touched)):
        moved = entries[touched[i]] - rate * slopes[i]
        # Clipping to [0, 1], without the branches that half of the entries would mispredict.
        entries[touched[i]] = (abs(moved) - abs(moved - 1) + 1) / 2
    entries[-1] = 0
