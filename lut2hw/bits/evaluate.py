"""Evaluates truth tables on planes."""

import inspect
import math
import sys
from itertools import pairwise
from typing import Any

import numpy as np

from lut2hw.bits.jit import inlined, kernel
from lut2hw.bits.lookup import fill_slots, find, gather_addresses, same_inputs, slots_for

# Past this, looking up each row's address beats a tree of multiplexers over whole words.
MAX_MUX_ARITY = 10
_SCRATCH_PLANES = 16 + MAX_MUX_ARITY
_BLOCK_WORDS = 128
_BLOCK_BYTES = 1 << 25
# Python walks this many pins sooner than Numba starts.
_MOST_INTERPRETED_PINS = 200_000


class TableProgram:
    """Tables in topological order, laid out as in `lut2hw.model.Logic`, ready to run."""

    def __init__(
        self,
        fanin_start: np.ndarray,
        fanin: np.ndarray,
        word_start: np.ndarray,
        words: np.ndarray,
        sparse: np.ndarray,
    ) -> None:
        sizes = np.zeros(len(sparse), np.int64)
        sizes[sparse] = slots_for(np.diff(word_start)[sparse])
        slot_start = np.concatenate([[0], np.cumsum(sizes)])
        slots = np.empty(slot_start[-1], np.int32)
        for node in np.flatnonzero(sparse):
            keys = words[word_start[node] : word_start[node + 1]]
            fill_slots(keys, slots[slot_start[node] : slot_start[node + 1]])
        self._nodes, self._tables = len(sparse), (fanin_start, fanin, word_start, words)
        self._hashed = (slot_start, slots)
        wide = sparse | (np.diff(fanin_start) > MAX_MUX_ARITY)
        # Runs of narrow tables and of wide ones take turns, each with a kernel of its own.
        turns = np.flatnonzero(np.diff(wide, prepend=False)).tolist()
        runs = enumerate(pairwise([0, *turns, len(wide)]))
        self._runs = [(turn % 2 == 1, nodes) for turn, nodes in runs if nodes[0] < nodes[1]]

    def run(self, planes: np.ndarray, wanted: np.ndarray) -> np.ndarray:
        """The planes of the `wanted` signals, given those of the inputs."""
        signals, n_words = len(planes) + self._nodes + _SCRATCH_PLANES, planes.shape[1]
        widest = max(1, min(_BLOCK_WORDS, _BLOCK_BYTES // (8 * signals)))
        block = max(1, math.ceil(n_words / math.ceil(n_words / widest or 1)))
        values = np.empty((signals, block), np.uint64)
        result = np.empty((len(wanted), n_words), np.uint64)
        for first in range(0, n_words, block):
            size = min(block, n_words - first)
            values[: len(planes), :size] = planes[:, first : first + size]
            for wide, nodes in self._runs:
                if wide:
                    _run_by_address(*self._tables, *self._hashed, nodes, values)
                else:
                    _run_muxes(*self._tables, nodes, values)
            if size == n_words:
                return values.take(wanted, axis=0)
            result[:, first : first + size] = values.take(wanted, axis=0)[:, :size]
        return result


@inlined
def _spread(bit: np.uint64) -> np.uint64:
    return np.uint64(0) - (bit & np.uint64(1))


@inlined
def _two_input(table: np.uint64, first: int, second: int, into: int, values: np.ndarray) -> None:
    at0, at1 = _spread(table), _spread(table >> np.uint64(1))
    at2, at3 = _spread(table >> np.uint64(2)), _spread(table >> np.uint64(3))
    by_first, by_second, by_both = at0 ^ at1, at0 ^ at2, at0 ^ at1 ^ at2 ^ at3
    for i in range(values.shape[1]):
        a, b = values[first, i], values[second, i]
        values[into, i] = at0 ^ (a & by_first) ^ (b & (by_second ^ (a & by_both)))


@kernel
def _run_muxes(
    fanin_start: np.ndarray,
    fanin: np.ndarray,
    word_start: np.ndarray,
    words: np.ndarray,
    nodes: tuple[int, int],
    values: np.ndarray,
) -> None:
    """Evaluate a range of dense tables of up to MAX_MUX_ARITY inputs.

    Each four entries are one of the 16 functions of the first two inputs; the other inputs choose
    among those, depth first. Planes are named by their row in `values`, whose last rows are
    scratch: a view of each would cost more than the work on it.
    """
    scratch = len(values) - _SCRATCH_PLANES
    waiting = np.empty(MAX_MUX_ARITY, np.int64)
    for node in range(*nodes):
        result = scratch - (len(fanin_start) - 1) + node
        begin, levels = fanin_start[node], fanin_start[node + 1] - fanin_start[node] - 2
        if levels <= 0:
            entries = words[word_start[node]]
            if levels == -2:
                values[result] = _spread(entries)
                continue
            if levels == -1:
                entries |= entries << np.uint64(2)
            _two_input(entries, fanin[begin], fanin[begin + levels + 1], result, values)
            continue
        ready = 0
        for leaf in range(1 << levels):
            entries = words[word_start[node] + (leaf >> 4)] >> np.uint64(4 * (leaf & 15))
            function: Any = np.int64(entries & np.uint64(15))
            here, level = scratch + function, 0
            if not ready >> function & 1:
                _two_input(entries, fanin[begin], fanin[begin + 1], here, values)
                ready |= 1 << function
            while leaf >> level & 1:
                zero, select = waiting[level], fanin[begin + level + 2]
                level += 1
                if zero != here or level == levels:
                    # The result waits at the first level where this leaf is on the 0 side.
                    spot = level
                    while leaf >> spot & 1:
                        spot += 1
                    # Two planes serve each chain in turn, so that no loop writes what it reads.
                    into = scratch + 16 + (0 if (spot - level) & 1 else spot)
                    into = result if level == levels else into
                    for i in range(values.shape[1]):
                        low = values[zero, i]
                        values[into, i] = low ^ (values[select, i] & (low ^ values[here, i]))
                    here = into
            waiting[level] = here


@kernel
def apply_by_address(addresses: np.ndarray, table: np.ndarray, result: np.ndarray) -> None:
    """Read one dense table at each row's address, into the plane `result`."""
    for word in range(len(result)):
        bits = np.uint64(0)
        for row in range(64):
            address = addresses[64 * word + row]
            entry = table[address >> np.uint64(6)] >> (address & np.uint64(63))
            bits |= (entry & np.uint64(1)) << np.uint64(row)
        result[word] = bits


@kernel
def _run_by_address(
    fanin_start: np.ndarray,
    fanin: np.ndarray,
    word_start: np.ndarray,
    words: np.ndarray,
    slot_start: np.ndarray,
    all_slots: np.ndarray,
    nodes: tuple[int, int],
    values: np.ndarray,
) -> None:
    """Evaluate a range of wide or sparse tables, a row at a time."""
    size = values.shape[1]
    addresses = np.empty(64 * size, np.uint64)
    for node in range(*nodes):
        if node == nodes[0] or not same_inputs(fanin_start, fanin, node, node - 1):
            gather_addresses(values, fanin[fanin_start[node] : fanin_start[node + 1]], addresses)
        result = values[len(values) - _SCRATCH_PLANES - (len(fanin_start) - 1) + node]
        table = words[word_start[node] : word_start[node + 1]]
        if slot_start[node] == slot_start[node + 1]:
            apply_by_address(addresses, table, result)
            continue
        slots = all_slots[slot_start[node] : slot_start[node + 1]]
        for word in range(size):
            bits = np.uint64(0)
            for row in range(64):
                present = find(addresses[64 * word + row], table, slots) >= 0
                bits |= np.uint64(present) << np.uint64(row)
            result[word] = bits


def reaching(
    n_inputs: int, fanin_start: np.ndarray, fanin: np.ndarray, outputs: np.ndarray
) -> np.ndarray:
    """For each signal, whether a path leads from it to one of `outputs`."""
    small = len(fanin) + len(fanin_start) + len(outputs) <= _MOST_INTERPRETED_PINS
    walk = inspect.unwrap(_reaching) if small and "numba" not in sys.modules else _reaching
    return walk(n_inputs, fanin_start, fanin, outputs)


@kernel
def _reaching(
    n_inputs: int, fanin_start: np.ndarray, fanin: np.ndarray, outputs: np.ndarray
) -> np.ndarray:
    live = np.zeros(n_inputs + len(fanin_start) - 1, np.bool_)
    for signal in outputs:
        live[signal] = True
    for node in range(len(fanin_start) - 2, -1, -1):
        if live[n_inputs + node]:
            for pin in range(fanin_start[node], fanin_start[node + 1]):
                live[fanin[pin]] = True
    return live
