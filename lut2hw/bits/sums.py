"""Integer-weighted sums of planes."""

import numpy as np

from lut2hw.bits.jit import kernel

_BLOCK_WORDS = 64
_LEVELS = 32


class WeightedSums:
    """Sum `s` is `bias[s]` plus `weight[i] * planes[plane[i]]` over the terms with `into[i] == s`.

    Terms of one sum and one weight are counted together by full adders on whole words, so only
    the few bits of each count are ever spread out into rows.
    """

    def __init__(
        self, bias: np.ndarray, into: np.ndarray, plane: np.ndarray, weight: np.ndarray
    ) -> None:
        order = np.lexsort((weight, into))
        into, weight = into[order], weight[order]
        start = run_starts(into, weight)
        self._bias = bias
        self._groups = (start, into[start[:-1]], weight[start[:-1]], plane[order])

    def apply(self, planes: np.ndarray, rows: int) -> np.ndarray:
        """The sums (rows x sums)."""
        sums = np.empty((len(self._bias), 64 * planes.shape[1]), np.int64)
        sums[:] = self._bias[:, None]
        _accumulate(*self._groups, np.ascontiguousarray(planes), sums)
        return sums[:, :rows].T


def run_starts(*keys: np.ndarray) -> np.ndarray:
    """Where each run of equal keys starts, and where the last ends."""
    opens = np.ones(len(keys[0]) + 1, bool)
    opens[1:-1] = np.any([key[1:] != key[:-1] for key in keys], axis=0)
    return np.flatnonzero(opens)


def first_highest(sums: np.ndarray) -> np.ndarray:
    """`sums.argmax(axis=1)`, but quick on the layout that `WeightedSums` gives."""
    winners = np.zeros(len(sums), np.int64)
    _first_highest(np.ascontiguousarray(sums.T), winners)
    return winners


@kernel
def _first_highest(sums: np.ndarray, winners: np.ndarray) -> None:
    best = sums[0].copy()
    for index in range(1, len(sums)):
        for row in range(len(best)):
            winners[row] = index if sums[index, row] > best[row] else winners[row]
            best[row] = max(best[row], sums[index, row])


@kernel
def _accumulate(
    start: np.ndarray,
    into: np.ndarray,
    weight: np.ndarray,
    plane: np.ndarray,
    planes: np.ndarray,
    sums: np.ndarray,
) -> None:
    # Level `l` holds up to three planes of weight 2**l; the third sets off a full adder.
    held = np.empty((_LEVELS, 3, _BLOCK_WORDS), np.uint64)
    filled = np.zeros(_LEVELS, np.int64)
    for first in range(0, planes.shape[1], _BLOCK_WORDS):
        size = min(_BLOCK_WORDS, planes.shape[1] - first)
        for group in range(len(into)):
            for term in range(start[group], start[group + 1]):
                source, spot = plane[term], filled[0]
                for i in range(size):
                    held[0, spot, i] = planes[source, np.uint64(first + i)]
                filled[0] += 1
                level = 0
                while filled[level] == 3:
                    spot = filled[level + 1]
                    for i in range(size):
                        a, b, c = held[level, 0, i], held[level, 1, i], held[level, 2, i]
                        held[level + 1, spot, i] = (a & b) | ((a ^ b) & c)
                        held[level, 0, i] = a ^ b ^ c
                    filled[level] = 1
                    level += 1
                    filled[level] += 1
            level, total = 0, into[group]
            while filled[level]:
                for spot in range(filled[level]):
                    worth = weight[group] << level
                    for word in range(size):
                        bits, top = held[level, spot, word], np.uint64(64 * (first + word))
                        for row in range(64):
                            bit = (bits >> np.uint64(row)) & np.uint64(1)
                            sums[total, top + np.uint64(row)] += worth & -np.int64(bit)
                filled[level] = 0
                level += 1
