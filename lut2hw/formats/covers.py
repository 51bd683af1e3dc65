"""Sums of products, and gates of many inputs, as tables.

A cube is text with a 0, a 1 or a - for each input.
"""

from collections.abc import Sequence
from functools import cache
from itertools import compress

import numpy as np

from lut2hw.formats.nets import Function, Nets
from lut2hw.limits import MAX_SPARSE_ARITY

Gate = tuple[Sequence[int], Function]

# Wider gates become trees of tables that fit a LUT.
GATE_ARITY = 6
_ALWAYS_ONE_TABLE = 8
_NEVER_ONE_TABLE = 17
# Between those, one table is chosen if it has no more entries than this for each literal.
_ENTRIES_A_LITERAL = 16


def cover_table(cubes: Sequence[str], arity: int, value: bool) -> Function | None:
    """The table that is `value` inside the cubes, or None if gates would be much smaller."""
    if arity > _ALWAYS_ONE_TABLE:
        literals = sum(arity - cube.count("-") for cube in cubes)
        if arity >= _NEVER_ONE_TABLE or 1 << arity > _ENTRIES_A_LITERAL * literals:
            listed = value and arity <= MAX_SPARSE_ARITY and literals == arity * len(cubes) > arity
            return _sparse(cubes) if listed else None
    everywhere, where = _masks(arity)
    table = 0
    for cube in cubes:
        if cube and "-" not in cube:
            table |= 1 << int(cube[::-1], 2)
            continue
        inside = everywhere
        for pin, letter in zip(where, cube, strict=True):
            inside &= pin[letter]
        table |= inside
    return Function.of_table(table if value else table ^ everywhere, arity)


def cover_gates(
    nets: Nets, reads: Sequence[int], cubes: Sequence[str], value: bool, line: int
) -> Gate:
    """Add the AND and OR gates of a cover, but for the last, which the caller names."""
    products = []
    for cube in cubes:
        pins = list(compress(reads, cube.encode().replace(b"-", b"\0")))
        product = matching(nets, pins, cube.replace("-", ""), True, line)
        products.append(nets.gate(*product, line))
    return matching(nets, products, "0" * len(products), not value, line)


def matching(nets: Nets, reads: Sequence[int], pattern: str, value: bool, line: int) -> Gate:
    """As `cover_gates`, for a gate that is `value` where its inputs spell `pattern`."""
    while len(reads) > GATE_ARITY:
        parts = [slice(at, at + GATE_ARITY) for at in range(0, len(reads) - 1, GATE_ARITY)]
        gates = [nets.gate(reads[part], _minterm(pattern[part], True), line) for part in parts]
        rest = slice(parts[-1].stop, None)
        reads, pattern = [*gates, *reads[rest]], "1" * len(gates) + pattern[rest]
    return reads, _minterm(pattern, value)


def parity(nets: Nets, reads: Sequence[int], value: bool, line: int) -> Gate:
    """As `cover_gates`, for a gate that is `value` where an odd number of its inputs are 1."""
    while len(reads) > GATE_ARITY:
        parts = [reads[at : at + GATE_ARITY] for at in range(0, len(reads), GATE_ARITY)]
        reads = [nets.gate(part, _parity(len(part), True), line) for part in parts]
    return reads, _parity(len(reads), value)


def _sparse(cubes: Sequence[str]) -> Function:
    addresses = np.unique(np.array([int(cube[::-1], 2) for cube in cubes], "<u8"))
    return Function(addresses.tobytes(), sparse=True)


@cache
def _masks(arity: int) -> tuple[int, list[dict[str, int]]]:
    """The table that is always 1, and for each pin and letter the table of where they agree."""
    everywhere = (1 << (1 << arity)) - 1
    zeros = [everywhere // ((1 << (1 << pin)) + 1) for pin in range(arity)]
    return everywhere, [{"0": zero, "1": zero ^ everywhere, "-": everywhere} for zero in zeros]


@cache
def _minterm(pattern: str, value: bool) -> Function:
    table, everywhere = 1 << int("0" + pattern[::-1], 2), _masks(len(pattern))[0]
    return Function.of_table(table if value else table ^ everywhere, len(pattern))


@cache
def _parity(arity: int, value: bool) -> Function:
    addresses = (address for address in range(1 << arity) if address.bit_count() % 2 == value)
    return Function.of_table(sum(1 << address for address in addresses), arity)
