"""Merges small tables into the LUTs that read them."""

from collections import defaultdict

from lut2hw.compiler import truth
from lut2hw.compiler.cells import Cell, Lut
from lut2hw.compiler.graph import Graph, normalise


def collapse(graph: Graph, *, last_first: bool = False) -> Graph:
    """The graph without each table that all of its readers have room for.

    Tables contend for that room. Those nearest the inputs get it, unless `last_first`.
    """
    size = graph.target.lut_inputs
    cells = {cell.outputs[0]: cell for cell in graph.cells}
    readers: dict[int, set[int]] = defaultdict(set)
    pinned = {root & ~1 for root in graph.roots}
    for net, cell in cells.items():
        if isinstance(cell.kind, Lut):
            for source in cell.inputs:
                readers[source].add(net)
        else:
            pinned.update(cell.outputs, [literal & ~1 for literal in cell.inputs])

    def fits(inner: Cell, outer: Cell) -> bool:
        return len({*inner.inputs, *outer.inputs}) - 1 <= max(size, len(outer.inputs))

    # A table with one reader goes first: merging it copies nothing.
    order = sorted(cells.keys() - pinned, reverse=last_first)
    order.sort(key=lambda net: len(readers[net]) > 1)
    merged = False
    for net in order:
        inner = cells[net]
        if all(fits(inner, cells[reader]) for reader in readers[net]):
            for source in inner.inputs:
                readers[source].discard(net)
            for reader in readers.pop(net):
                for source in cells[reader].inputs:
                    readers[source].discard(reader)
                cells[reader] = _substituted(cells[reader], inner)
                for source in cells[reader].inputs:
                    readers[source].add(reader)
            del cells[net]
            merged = True
    return graph.rebuilt(cells.values()) if merged else graph


def _substituted(outer: Cell, inner: Cell) -> Cell:
    nets = sorted({*outer.inputs, *inner.inputs} - {*inner.outputs})
    operands = dict(zip(nets, truth.variables(len(nets)), strict=True))
    operands[inner.outputs[0]] = truth.widen(inner.table, inner.inputs, nets)
    table = truth.compose(outer.table, [operands[net] for net in outer.inputs], len(nets))
    inputs, table = normalise(nets, table)
    return outer._replace(kind=Lut((table,)), inputs=inputs)
