"""The symbolic WiSARD: count the addresses that each class shows, then choose a bleaching level."""

from dataclasses import replace
from itertools import pairwise
from typing import TypeVar

import numpy as np

from lut2hw.bits import kernel, map_slices
from lut2hw.bits.lookup import gather_addresses
from lut2hw.errors import InputError
from lut2hw.learn.bloom import Filters
from lut2hw.learn.examples import Examples
from lut2hw.model import Counters
from lut2hw.model.arrays import starts_of

# At 12 bytes each, these fit a model file.
MAX_COUNTERS = 80_000_000

_BATCH_CELLS = 1 << 20
# Every level up to here is tried, and then levels that rise by a tenth.
_FINE_LEVELS = 16

Counted = TypeVar("Counted", Counters, Filters)


def draw_tuples(n_bits: int, arity: int, count: int, rng: np.random.Generator) -> list[np.ndarray]:
    """`count` tuples of distinct bits. Each bit is read once before any is read again."""
    tuples: list[np.ndarray] = []
    while len(tuples) < count:
        order = rng.permutation(n_bits).astype(np.int32)
        # The last tuple is filled up from the first.
        tuples += list(np.resize(order, (-(-n_bits // arity), min(arity, n_bits))))
    return tuples[:count]


def count_addresses(examples: Examples, tuples: list[np.ndarray]) -> Counters:
    """A RAM for each tuple and class, which counts the class's rows at each address."""
    fanin, n_classes = np.array(tuples), examples.n_classes
    # As in Counters, so that one compiled `gather_addresses` serves both.
    fanin.flags.writeable = False
    order = np.argsort(examples.labels.astype(np.uint16), kind="stable").astype(np.uint32)
    bounds = starts_of(np.bincount(examples.labels, minlength=n_classes))
    held: list[int] = []

    def by_histogram(part: slice) -> tuple[np.ndarray, ...]:
        cells = np.zeros(((part.stop - part.start) * n_classes, 1 << fanin.shape[1]), np.int32)
        _tally(examples.planes, fanin[part], examples.labels, cells)
        seen = cells > 0
        return seen.sum(axis=1), seen.nonzero()[1].astype(np.uint64), cells[seen]

    def by_sorting(part: slice) -> tuple[np.ndarray, ...]:
        addresses = np.empty((part.stop - part.start, len(examples)), np.uint64)
        _addresses_in_order(examples.planes, fanin[part], order, addresses)
        for start, stop in pairwise(bounds):
            block = addresses[:, start:stop]
            # Narrow numbers sort faster.
            block[:] = np.sort(block.astype(np.uint32) if fanin.shape[1] <= 32 else block)
        return _runs(addresses, bounds)

    def count(part: slice) -> tuple[np.ndarray, ...]:
        few_addresses = n_classes << fanin.shape[1] <= len(examples)
        runs = by_histogram(part) if few_addresses else by_sorting(part)
        held.append(len(runs[1]))
        if sum(held) > MAX_COUNTERS:
            raise InputError(
                f"the WiSARD needs more counters than the limit of {MAX_COUNTERS:,}; "
                "lower its arity or its tuples"
            )
        return runs

    parts = map_slices(count, len(fanin), largest=max(1, _BATCH_CELLS // 4 // len(examples)))
    sizes, addresses, counts = (np.concatenate(field) for field in zip(*parts, strict=True))
    del parts
    return Counters(
        ram_class=np.tile(np.arange(n_classes), len(fanin)),
        fanin_start=fanin.shape[1] * np.arange(len(sizes) + 1),
        fanin=fanin.repeat(n_classes, axis=0).ravel(),
        entry_start=starts_of(sizes),
        addresses=addresses,
        counts=counts,
    )


def bleached(counters: Counted, judges: Examples, level: int | None) -> tuple[Counted, float]:
    """The counters at `level`, or else at their best one, and their accuracy there.

    `judges` are among the rows counted. Each is held out in its turn, by taking its own count away.
    """
    most = int(counters.counts.max())
    levels = np.array([level]) if level else _levels_up_to(most)
    passed = np.searchsorted(levels, np.arange(most + 1), side="right").astype(np.uint8)

    def judge(part: slice) -> np.ndarray:
        planes = np.ascontiguousarray(judges.planes[:, part.start // 64 : (part.stop + 63) // 64])
        labels = judges.labels[part]
        found = np.ascontiguousarray(counters.look_up(planes, 64 * planes.shape[1]).T)
        votes = np.zeros((judges.n_classes, len(levels) + 1, 64), np.int32)
        return _right_by_level(found, counters.ram_class, labels, passed, votes)

    largest = 64 * max(1, _BATCH_CELLS // 8 // len(counters.ram_class))
    right = np.sum(map_slices(judge, len(judges), largest=largest, multiple=64), axis=0)
    best = int(right.argmax())
    return replace(counters, bleach=int(levels[best])), int(right[best]) / len(judges)


def _levels_up_to(most: int) -> np.ndarray:
    steps = np.arange(np.log(max(most / _FINE_LEVELS, 1)) / np.log(1.1) + 1)
    coarse = np.rint(_FINE_LEVELS * 1.1**steps).astype(np.int64)
    return np.union1d(np.arange(1, _FINE_LEVELS), coarse)


@kernel
def _tally(planes: np.ndarray, fanin: np.ndarray, labels: np.ndarray, cells: np.ndarray) -> None:
    by_row, n_classes = np.empty(64 * planes.shape[1], np.uint64), len(cells) // len(fanin)
    for index in range(len(fanin)):
        gather_addresses(planes, fanin[index], by_row)
        for row in range(len(labels)):
            cells[np.uint64(index * n_classes + labels[row]), by_row[row]] += 1


@kernel
def _addresses_in_order(
    planes: np.ndarray, fanin: np.ndarray, order: np.ndarray, addresses: np.ndarray
) -> None:
    by_row = np.empty(64 * planes.shape[1], np.uint64)
    for ram in range(len(fanin)):
        gather_addresses(planes, fanin[ram], by_row)
        for place in range(len(order)):
            addresses[ram, place] = by_row[order[place]]


@kernel
def _runs(addresses: np.ndarray, bounds: np.ndarray) -> tuple[np.ndarray, ...]:
    """For the sorted stretches of each line: how many values each has, those, and their counts."""
    sizes = np.empty(len(addresses) * (len(bounds) - 1), np.int64)
    values, counts = np.empty(addresses.size, np.uint64), np.empty(addresses.size, np.int32)
    filled = 0
    for ram in range(len(sizes)):
        line, stretch = divmod(ram, len(bounds) - 1)
        ascending = addresses[line, bounds[stretch] : bounds[stretch + 1]]
        first, run = filled, 0
        for i in range(len(ascending)):
            run += 1
            values[filled], counts[filled] = ascending[i], run
            ends = i + 1 == len(ascending) or ascending[i + 1] != ascending[i]
            filled += ends
            run *= not ends
        sizes[ram] = filled - first
    return sizes, values[:filled].copy(), counts[:filled].copy()


@kernel
def _right_by_level(
    found: np.ndarray,
    ram_class: np.ndarray,
    labels: np.ndarray,
    passed: np.ndarray,
    votes: np.ndarray,
) -> np.ndarray:
    """How many rows are right at each level. A counter `c` passes the first `passed[c]` levels."""
    n_classes, slots, batch = votes.shape
    right = np.zeros(slots - 1, np.int64)
    top, winner = np.empty(batch, np.int32), np.empty(batch, np.int32)
    for first in range(0, len(labels), batch):
        own = labels[first : first + batch]
        votes[:] = 0
        for ram in range(len(found)):
            voted = np.uint32(ram_class[ram])
            for row in range(len(own)):
                count = found[ram, np.uint64(first + row)] - (own[row] == voted)
                votes[voted, passed[np.uint64(count)], row] += 1
        for level in range(slots - 1, 0, -1):
            top[:] = -1
            for label in range(n_classes):
                scores, below = votes[label, level], votes[label, level - 1]
                for row in range(batch):
                    below[row] += scores[row]
                    winner[row] = label if scores[row] > top[row] else winner[row]
                    top[row] = max(top[row], scores[row])
            for row in range(len(own)):
                right[level - 1] += winner[row] == own[row]
    return right
