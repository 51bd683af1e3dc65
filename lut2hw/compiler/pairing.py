"""Puts two tables into one dual-output LUT wherever their inputs allow."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations

from lut2hw.compiler import truth
from lut2hw.compiler.cells import Cell, Lut, Section, luts
from lut2hw.compiler.graph import Graph
from lut2hw.compiler.target import Target

# How many levels a table without a partner may wait for one.
_LONGEST_WAIT = 3


def paired_area(graph: Graph) -> int:
    """The LUTs that a graph will take once its tables are paired."""
    return sum(luts(cell, graph.target) for cell in pair_tables(graph.cells, graph.target))


def pair_tables(cells: Sequence[Cell], target: Target) -> list[Cell]:
    """The cells in topological order, with tables paired whose inputs fit into one LUT.

    A pair is made within one level, so that it neither feeds itself nor lengthens a path. A table
    that finds no partner moves up a level, if nothing there reads it.
    """
    pins = target.dual_inputs
    if not pins:
        return list(cells)
    depth_of: dict[int, int] = {}
    levels = defaultdict(list)
    for cell in cells:
        depth = 1 + max([depth_of.get(literal & ~1, 0) for literal in cell.inputs])
        depth_of.update(dict.fromkeys(cell.outputs, depth))
        levels[depth].append(cell)
    placed: list[Cell] = []
    waiting: list[Cell] = []
    for depth in sorted(levels):
        sections: dict[Section, list[Cell]] = defaultdict(list)
        for cell in waiting + levels[depth]:
            is_small = isinstance(cell.kind, Lut) and len(cell.inputs) <= pins
            (sections[cell.origin.section] if is_small else placed).append(cell)
        read_next = {literal & ~1 for cell in levels.get(depth + 1, ()) for literal in cell.inputs}
        waiting = []
        for cell in (one for small in sections.values() for one in _paired(small, pins)):
            net, *partner = cell.outputs
            has_time = depth < min(len(levels), depth_of[net] + _LONGEST_WAIT)
            (waiting if has_time and not partner and net not in read_next else placed).append(cell)
    return placed


def _paired(cells: list[Cell], pins: int) -> Iterator[Cell]:
    """The widest tables choose first, and take the widest partner that shares enough inputs."""
    cells = sorted(cells, key=lambda cell: -len(cell.inputs))
    holding: dict[tuple[int, tuple[int, ...]], list[int]] = defaultdict(list)
    for index in reversed(range(len(cells))):
        inputs = cells[index].inputs
        for shared in range(max(0, 2 * len(inputs) - pins), len(inputs) + 1):
            for subset in combinations(inputs, shared):
                holding[len(inputs), subset].append(index)
    taken = [False] * len(cells)

    def partner(inputs: tuple[int, ...]) -> int | None:
        for arity in range(len(inputs), 0, -1):
            for subset in combinations(inputs, max(0, len(inputs) + arity - pins)):
                waiting = holding.get((arity, subset), [])
                while waiting:
                    if not taken[other := waiting.pop()]:
                        return other
        return None

    for index, cell in enumerate(cells):
        if not taken[index]:
            taken[index] = True
            if (other := partner(cell.inputs)) is None:
                yield cell
            else:
                taken[other] = True
                yield _joined(cell, cells[other])


def _joined(first: Cell, second: Cell) -> Cell:
    inputs = tuple(sorted({*first.inputs, *second.inputs}))
    tables = tuple(truth.widen(cell.table, cell.inputs, inputs) for cell in (first, second))
    return Cell(Lut(tables), inputs, first.outputs + second.outputs, first.origin)
