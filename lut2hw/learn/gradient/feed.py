"""Deals training rows out in blocks, some of them distorted."""

import numpy as np

from lut2hw.bits import kernel
from lut2hw.learn.gradient.blocks import ROWS
from lut2hw.learn.gradient.descent import Lesson
from lut2hw.learn.gradient.warps import Warps
from lut2hw.learn.row_bits import by_rows

_FEWEST_BLOCKS = 32
_WARPED_SHARE = 0.85


class Feed:
    """Shuffles a lesson's training rows into blocks once, or few rows several times."""

    def __init__(self, lesson: Lesson, warps: Warps | None, rng: np.random.Generator) -> None:
        self.lesson, examples, rows = lesson, lesson.examples, lesson.training
        count = max(-(-len(rows) // ROWS), _FEWEST_BLOCKS)
        rounds = [rng.permutation(rows) for _ in range(-(-count * ROWS // len(rows)))]
        dealt = np.concatenate(rounds)[: count * ROWS].reshape(count, ROWS)
        planes = by_rows(by_rows(examples.planes)[dealt.ravel()])[: examples.n_bits]
        packed = planes.reshape(len(planes), count, -1).swapaxes(0, 1)
        self._packed = np.ascontiguousarray(packed).view(np.uint8)
        self._levels = [np.ascontiguousarray(warps.levels[own].T) for own in dealt] if warps else []
        self._labels = examples.labels[dealt].astype(np.uint32)
        self._warps, self._rng = warps, rng
        self._waiting: list[int] = []

    def fill(self, block: np.ndarray, bits: np.ndarray) -> np.ndarray:
        """Write these encoded bits of the next rows into `block`, and return their labels."""
        self._waiting = self._waiting or self._rng.permutation(len(self._labels)).tolist()
        index, luck = self._waiting.pop(), self._rng.random()
        if self._warps and luck < _WARPED_SHARE:
            self._warps.fill(self._levels[index], luck / _WARPED_SHARE, block, bits)
        else:
            _unpack(self._packed[index], block.view(np.uint64), bits)
        return self._labels[index]


@kernel
def _unpack(octets: np.ndarray, words: np.ndarray, bits: np.ndarray) -> None:
    for bit in bits:
        for i in range(ROWS // 8):
            # Byte n of the product keeps bit n, and the sum carries that to the top of the byte.
            spread = octets[bit, i] * np.uint64(0x0101010101010101) & np.uint64(0x8040201008040201)
            spread = (spread + np.uint64(0x7F7F7F7F7F7F7F7F)) >> np.uint64(7)
            words[bit, i] = spread & np.uint64(0x0101010101010101)
