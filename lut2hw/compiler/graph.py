"""A combinational circuit that simplifies and shares its cells as they are added."""

import copy
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from lut2hw.compiler import truth
from lut2hw.compiler.cells import FALSE, Block, Cell, Greater, Lut, Origin, input_net, luts
from lut2hw.compiler.target import Target


def normalise(literals: Sequence[int], table: int) -> tuple[tuple[int, ...], int]:
    """The same function of distinct, ascending, uninverted nets, each of which it needs."""
    arity = len(literals)
    first_use: dict[int, int] = {}
    for index, literal in enumerate(literals):
        if literal & 1:
            table = truth.flip(table, index, arity)
        net = literal & ~1
        if net == FALSE or first_use.setdefault(net, index) != index:
            low, high = truth.cofactors(table, index, arity)
            twin = truth.variables(arity)[first_use[net]] if net else 0
            table = low ^ (low ^ high) & twin
    nets = sorted(net for net, index in first_use.items() if truth.depends_on(table, index, arity))
    return tuple(nets), truth.select_inputs(table, [first_use[net] for net in nets], arity)


class Graph:
    """Cells in topological order, and the literals, `roots`, that they exist to compute.

    A LUT reads uninverted nets, and gives 0 when all are 0; so equal and complementary tables are
    one cell. New cells get the `origin` that is set when they are added.
    """

    def __init__(self, input_bits: int, target: Target) -> None:
        self.input_bits = input_bits
        self.target = target
        self.cells: list[Cell] = []
        self.roots: list[int] = []
        # The nets of the cells that wide tables were cut into.
        self.pieces: set[int] = set()
        self.origin = Origin("tables", "logic")
        self._known: dict[tuple[Any, tuple[int, ...]], tuple[int, ...]] = {}
        self._next_net = input_net(input_bits)

    def lut(self, literals: Sequence[int], table: int) -> int:
        """The literal that is this table of these literals, of which the first is the lowest."""
        nets, table = normalise(literals, table)
        inverted = table & 1
        if len(nets) <= 1:
            return (nets[0] if nets else FALSE) + inverted
        if inverted:
            table ^= truth.ones(len(nets))
        return self._add(Lut((table,)), nets, 1)[0] + inverted

    def block(self, kind: Block, literals: Sequence[int]) -> tuple[int, ...]:
        """The outputs of a block that reads these literals."""
        return self._add(kind, tuple(literals), 1 if isinstance(kind, Greater) else kind.width)

    def area(self, first_cell: int = 0) -> int:
        """The LUTs in the cells from `first_cell` on."""
        return sum(luts(cell, self.target) for cell in self.cells[first_cell:])

    def cheapest(self, builders: Sequence[Callable[[], list[int]]]) -> list[int]:
        """Of several ways to build the same literals, the one that adds the fewest LUTs."""
        start = len(self.cells)

        def trial(build: Callable[[], list[int]]) -> int:
            build()
            added = self.area(start)
            for cell in self.cells[start:]:
                del self._known[cell.kind, cell.inputs]
            del self.cells[start:]
            return added

        return (min(builders, key=trial) if len(builders) > 1 else builders[0])()

    def rebuilt(
        self,
        cells: Iterable[Cell] | None = None,
        build_lut: "Callable[[Graph, Sequence[int], int], int]" = lut,
    ) -> "Graph":
        """The graph of the same roots, made of other `cells` or with each table built anew."""
        graph = Graph(self.input_bits, self.target)
        moved: dict[int, int] = {}

        def follow(literals: Iterable[int]) -> list[int]:
            return [moved.get(literal & ~1, literal & ~1) ^ (literal & 1) for literal in literals]

        for cell in live_cells(list(self.cells if cells is None else cells), self.roots):
            graph.origin = cell.origin
            if isinstance(cell.kind, Lut):
                moved[cell.outputs[0]] = build_lut(graph, follow(cell.inputs), cell.table)
            else:
                outputs = graph.block(cell.kind, follow(cell.inputs))
                moved.update(zip(cell.outputs, outputs, strict=True))
        graph.keep(follow(self.roots))
        return graph

    def copy(self, target: Target | None = None) -> "Graph":
        """A graph with the same cells and nets, to which others can be added for this `target`."""
        graph = copy.copy(self)
        graph.target = target or self.target
        graph.keep(self.roots)
        return graph

    def keep(self, roots: Sequence[int]) -> None:
        """Set the roots, and drop every cell that reaches none."""
        self.roots = list(roots)
        self.cells = live_cells(self.cells, self.roots)
        self._known = {(cell.kind, cell.inputs): cell.outputs for cell in self.cells}

    def new_net(self) -> int:
        """A net that no cell drives yet."""
        self._next_net += 2
        return self._next_net - 2

    def _add(self, kind: Lut | Block, inputs: tuple[int, ...], width: int) -> tuple[int, ...]:
        outputs = self._known.get((kind, inputs))
        if outputs is None:
            outputs = self._known[kind, inputs] = tuple(self.new_net() for _ in range(width))
            self.cells.append(Cell(kind, inputs, outputs, self.origin))
        return outputs


def live_cells(cells: Sequence[Cell], roots: Iterable[int]) -> list[Cell]:
    """The cells from which a path leads to a root."""
    needed, kept = {root & ~1 for root in roots}, []
    for cell in reversed(cells):
        if not needed.isdisjoint(cell.outputs):
            needed.update([literal & ~1 for literal in cell.inputs])
            kept.append(cell)
    return kept[::-1]
