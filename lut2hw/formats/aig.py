"""And-inverter graphs, to and from Logic."""

from dataclasses import dataclass

import numpy as np

from lut2hw.bits import kernel, reaching
from lut2hw.errors import InputError
from lut2hw.limits import MAX_NODES
from lut2hw.model import Logic, LogicBuilder

_FALSE, _TRUE = 0, 1
_NOT, _NAND_MASK = 0b01, 0b1111


@dataclass(frozen=True, eq=False)
class Aig:
    """Numbered as in binary AIGER: variable 0 is false, then come the inputs, then the gates.

    A literal is twice a variable, plus 1 if inverted. Each row of `gates` is the two literals of
    an AND, and both are defined before it.
    """

    n_inputs: int
    gates: np.ndarray
    outputs: np.ndarray

    @classmethod
    def of_logic(cls, logic: Logic) -> "Aig":
        """The same function, with no constant, repeated or unused gate."""
        logic = logic.pruned()
        dense = ~logic.sparse
        entries = max(
            1 << int(logic.arity[dense].max(initial=0)), np.diff(logic.word_start).max(initial=0)
        )
        literal = 2 * np.arange(1, logic.n_signals + 1)
        tables = (logic.fanin_start, logic.fanin, logic.word_start, logic.words, logic.sparse)
        scratch = (np.empty(entries, np.uint64), np.empty(entries, np.int64))
        room = (
            1024 + 2 * len(logic.fanin) + 32 * int(np.diff(logic.word_start)[logic.arity > 4].sum())
        )
        while True:
            room = min(room, MAX_NODES)
            gates = np.zeros((logic.n_inputs + room + 2, 2), np.int32)
            gates[0, 0] = logic.n_inputs
            slots = np.zeros(1 << (2 * room).bit_length(), np.int32)
            if _lower(*tables, *scratch, literal, gates, slots):
                made = gates[logic.n_inputs + 1 : gates[0, 0] + 1].astype(np.int64)
                return cls(logic.n_inputs, made, literal[logic.outputs])._pruned()
            if room == MAX_NODES:
                raise InputError(f"the tables take more AND gates than the limit of {MAX_NODES:,}")
            room *= 4

    def to_logic(self) -> Logic:
        """A two-input table for each gate, in order, which takes in the inverters around it."""
        first_gate = self.n_inputs + 1
        used = np.zeros((first_gate + len(self.gates), 2), bool)
        used.ravel()[self.outputs] = True
        # A gate that is an output only when inverted becomes a NAND.
        flipped = used[:, 1] & ~used[:, 0]
        flipped[1:first_gate] = False
        gates, outputs = (part ^ flipped[part >> 1] for part in (self.gates, self.outputs))

        builder = LogicBuilder(self.n_inputs)
        signal = np.arange(-1, len(used) - 1)
        if used[0].any() or (gates <= _TRUE).any():
            signal[0] = builder.add_table([], int(flipped[0]))
            signal[first_gate:] += 1
        tables = 0b1000 >> ((gates[:, 0] & 1) + 2 * (gates[:, 1] & 1))
        tables ^= _NAND_MASK * flipped[first_gate:]
        builder.add_packed(signal[gates >> 1], tables.astype(np.uint64)[:, None])
        result, inverted = signal[outputs >> 1], outputs & 1 == 1
        sources, source = np.unique(result[inverted], return_inverse=True)
        inverters = builder.add_packed(
            sources[:, None], np.full((len(sources), 1), _NOT, np.uint64)
        )
        result[inverted] = inverters[source]
        return builder.build(result)

    def _pruned(self) -> "Aig":
        first_gate = self.n_inputs + 1
        fanin, outputs = ((part >> 1).astype(np.int32) for part in (self.gates, self.outputs))
        arrays = (2 * np.arange(len(fanin) + 1), fanin.ravel(), outputs)
        for array in arrays:
            # As in a Logic, so that one compiled version serves both.
            array.flags.writeable = False
        kept = reaching(first_gate, *arrays)
        if kept[first_gate:].all():
            return self
        kept[:first_gate] = True
        variable = np.cumsum(kept) - 1
        parts = (self.gates[kept[first_gate:]], self.outputs)
        return Aig(self.n_inputs, *(2 * variable[part >> 1] + (part & 1) for part in parts))


@kernel
def _lower(
    fanin_start: np.ndarray,
    fanin: np.ndarray,
    word_start: np.ndarray,
    words: np.ndarray,
    sparse: np.ndarray,
    prefix: np.ndarray,
    branch: np.ndarray,
    literal: np.ndarray,
    gates: np.ndarray,
    slots: np.ndarray,
) -> bool:
    """Give each table its `literal`, as a decision diagram. False if `gates` is too short.

    The addresses that give 1 are the leaves of a binary trie, which is folded a pin at a time.
    """
    for node in range(len(sparse)):
        count = 0
        for index in range(word_start[node], word_start[node + 1]):
            rest, address = words[index], 64 * (index - word_start[node])
            if sparse[node]:
                prefix[count] = rest
                count += 1
                continue
            while rest:
                if rest & np.uint64(1):
                    prefix[count] = address
                    count += 1
                rest >>= np.uint64(1)
                address += 1
        for leaf in range(count):
            branch[leaf] = _TRUE
        for pin in range(fanin_start[node], fanin_start[node + 1]):
            read = kept = 0
            while read < count:
                parent, low, high = prefix[read] >> np.uint64(1), _FALSE, _FALSE
                while read < count and prefix[read] >> np.uint64(1) == parent:
                    if prefix[read] & np.uint64(1):
                        high = branch[read]
                    else:
                        low = branch[read]
                    read += 1
                prefix[kept] = parent
                branch[kept] = _choose(literal[fanin[pin]], low, high, gates, slots)
                kept += 1
            count = kept
        if gates[0, 0] == len(gates) - 1:
            return False
        literal[len(literal) - len(sparse) + node] = branch[0] if count else _FALSE
    return True


@kernel
def _choose(select: int, low: int, high: int, gates: np.ndarray, slots: np.ndarray) -> int:
    """The literal of `high if select else low`."""
    if low == high:
        return low
    if low <= _TRUE:
        return _conjoin(select, high ^ low, gates, slots) ^ low
    if high <= _TRUE:
        return _conjoin(select ^ 1, low ^ high, gates, slots) ^ high
    if high == low ^ 1:
        # This form of XOR shares a gate with the carry of an adder.
        both, neither = (
            _conjoin(select, low, gates, slots),
            _conjoin(select ^ 1, high, gates, slots),
        )
        return _conjoin(both ^ 1, neither ^ 1, gates, slots)
    # A function and its complement share their gates.
    flip = low & 1
    if_high = _conjoin(select, high ^ flip, gates, slots)
    if_low = _conjoin(select ^ 1, low ^ flip, gates, slots)
    return _conjoin(if_high ^ 1, if_low ^ 1, gates, slots) ^ flip ^ 1


@kernel
def _conjoin(one: int, other: int, gates: np.ndarray, slots: np.ndarray) -> int:
    """The literal of an AND, made only if new. `gates[0, 0]` is the last variable in use."""
    larger, smaller = max(one, other), min(one, other)
    if smaller in (_TRUE, larger):
        return larger
    if smaller in (_FALSE, larger ^ 1) or gates[0, 0] == len(gates) - 1:
        return _FALSE
    slot = ((larger * 0x2545F4914F6CDD1D + smaller * 0x1B873593A4093823) >> 32) & (len(slots) - 1)
    while slots[slot] and (gates[slots[slot], 0] != larger or gates[slots[slot], 1] != smaller):
        slot = (slot + 1) & (len(slots) - 1)
    if not slots[slot]:
        gates[0, 0] += 1
        slots[slot] = gates[0, 0]
        gates[slots[slot], 0], gates[slots[slot], 1] = larger, smaller
    return 2 * slots[slot]
