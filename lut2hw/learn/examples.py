"""Labelled rows as every learner sees them: encoded, and bit-sliced."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from lut2hw.bits import kernel, map_slices, pack, unpack
from lut2hw.model import Encoder, Label, Logic, Table, Vote

_BATCH_CELLS = 1 << 22


@dataclass(frozen=True, eq=False)
class Examples:
    """`planes` holds the encoded bits (see `lut2hw.bits`), and `labels` indices into `classes`."""

    encoder: Encoder
    planes: np.ndarray
    labels: np.ndarray
    classes: tuple[Label, ...]

    @classmethod
    def encode(
        cls, encoder: Encoder, table: Table, labels: np.ndarray, classes: tuple[Label, ...]
    ) -> "Examples":
        """Quantise and encode raw rows, exactly as a Model does."""
        return cls(encoder, encode_rows(encoder, table), labels, classes)

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def n_bits(self) -> int:
        """The number of bits in a row."""
        return len(self.planes)

    @property
    def n_classes(self) -> int:
        """The number of classes, of which some may have no row here."""
        return len(self.classes)

    @cached_property
    def class_planes(self) -> np.ndarray:
        """For each class, the plane of its rows. The bits past the last row are 0."""
        return pack((np.arange(self.n_classes)[:, None] == self.labels).T)

    def bits(self) -> np.ndarray:
        """The rows as a matrix (rows x bits) of 0 and 1."""
        return unpack(self.planes, len(self))

    def bit_means(self) -> np.ndarray:
        """For each bit, the share of the rows in which it is 1."""
        rows = np.bitwise_or.reduce(self.class_planes)
        return np.bitwise_count(self.planes & rows).sum(axis=1) / len(self)

    def where(self, kept: np.ndarray) -> "Examples":
        """The rows at which the boolean array `kept` is true."""
        labels = self.labels[kept]
        planes = np.empty((self.n_bits, (len(labels) + 63) // 64), np.uint64)
        _select_rows(self.planes, pack(kept[:, None])[0], planes)
        return replace(self, planes=planes, labels=labels)

    def held_out(self, share: float, rng: np.random.Generator) -> np.ndarray:
        """Mark `share` of each class's rows, but never all of them. There may be none."""
        shuffled = rng.permutation(len(self))
        order = shuffled[np.argsort(self.labels[shuffled].astype(np.uint16), kind="stable")]
        sizes = np.bincount(self.labels, minlength=self.n_classes)
        taken = np.minimum(np.rint(share * sizes), sizes - 1)
        held = np.empty(len(self), bool)
        held[order] = np.arange(len(self)) < np.repeat(np.cumsum(sizes) - sizes + taken, sizes)
        return held

    def split(self, share: float, rng: np.random.Generator) -> "tuple[Examples, Examples]":
        """Rows to train on, and rows to validate on. With too few to spare, both are all rows."""
        held = self.held_out(share, rng)
        return (self.where(~held), self.where(held)) if held.any() else (self, self)

    def answers(self, logic: Logic, head: Vote) -> np.ndarray:
        """The class index that a circuit gives each row."""
        return head.scores(logic.evaluate(self.planes), len(self)).argmax(axis=1)


def encode_rows(encoder: Encoder, table: Table) -> np.ndarray:
    """The planes of raw rows, encoded in batches so that memory stays bounded."""
    planes = np.empty((encoder.n_bits, (len(table) + 63) // 64), np.uint64)

    def fill(part: slice) -> None:
        words = slice(part.start // 64, (part.stop + 63) // 64)
        planes[:, words] = encoder.encode_rows(table.rows(part))

    size = 512 * max(4, _BATCH_CELLS // (512 * max(table.width, 64)))
    map_slices(fill, len(table), largest=size, multiple=512)
    return planes


@kernel
def _select_rows(planes: np.ndarray, kept: np.ndarray, selected: np.ndarray) -> None:
    # Each kept bit falls by the number of gaps below it, one binary digit of that at a time.
    moves = np.zeros((6, len(kept)), np.uint64)
    position = np.zeros(len(kept) + 1, np.int64)
    for word in range(len(kept)):
        gaps = 0
        for bit in range(64):
            if kept[word] >> np.uint64(bit) & np.uint64(1):
                for step in range(6):
                    here = np.uint64(bit - (gaps & ((1 << step) - 1)))
                    moves[step, word] |= np.uint64(gaps >> step & 1) << here
            else:
                gaps += 1
        position[word + 1] = position[word] + 64 - gaps
    squeezed = np.empty(len(kept), np.uint64)
    for signal in range(len(planes)):
        # Apart from the joining, this loop becomes vector instructions.
        for word in range(len(kept)):
            bits = planes[signal, word] & kept[word]
            for step in range(6):
                moving = bits & moves[step, word]
                bits = (bits ^ moving) | (moving >> np.uint64(1 << step))
            squeezed[word] = bits
        held = into = np.uint64(0)
        for word in range(len(kept)):
            shift = np.uint64(position[word] & 63)
            held |= squeezed[word] << shift
            if np.uint64(position[word + 1] >> 6) > into:
                selected[signal, into] = held
                into += np.uint64(1)
                held = squeezed[word] >> np.uint64(1) >> (np.uint64(63) - shift)
        if position[-1] & 63:
            selected[signal, into] = held
