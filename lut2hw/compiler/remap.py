"""Tries ABC's recipes on the logic, and keeps the smallest result."""

from collections.abc import Iterator, Sequence
from itertools import islice

from lut2hw.compiler import truth
from lut2hw.compiler.abc import AFRESH, rewritten
from lut2hw.compiler.cells import Cell
from lut2hw.compiler.collapse import collapse
from lut2hw.compiler.decompose import fit_table
from lut2hw.compiler.graph import Graph
from lut2hw.compiler.pairing import paired_area

# On more pieces of wide tables than this, ABC takes minutes to gain about 1%.
_MOST_PIECES = 10_000
_MOST_POLISHED = 10_000
# Merging and pairing come after ABC, so its best result does not always end the smallest.
_RESULTS_TRIED = 2
_POLISH = ("sweep; mfs2 -a -C 100", "lutpack -S 1; mfs2 -a -C 100")


def remap(graph: Graph) -> Graph:
    """The same roots from tables that all fit the target, in as few LUTs as were found."""
    fitted = [_fitted(one) for one in (graph, *islice(_restructured(graph), _RESULTS_TRIED))]
    tried = [collapse(one) for one in fitted]
    if tried[0] is not fitted[0] and len(graph.cells) <= _MOST_POLISHED:
        tried.append(collapse(fitted[0], last_first=True))
    best = _smallest(tried)
    return _smallest([best, *map(collapse, _polished(best))])


def _smallest(graphs: Sequence[Graph]) -> Graph:
    return min(graphs, key=paired_area) if len(graphs) > 1 else graphs[0]


def _fitted(graph: Graph) -> Graph:
    if all(len(cell.inputs) <= graph.target.lut_inputs for cell in graph.cells):
        return graph
    return graph.rebuilt(build_lut=fit_table)


def _restructured(graph: Graph) -> Iterator[Graph]:
    """The gate-like tables, mapped anew. ABC is slow to find that it cannot better the others."""
    left_alone = graph.pieces if len(graph.pieces) > _MOST_PIECES else ()
    offered = [
        cell
        for cell in graph.cells
        if cell.outputs[0] not in left_alone
        and cell.origin.section != "encoder"
        and truth.is_simple(cell.table, len(cell.inputs))
    ]
    size = graph.target.lut_inputs
    if _are_joined(offered) or any(len(cell.inputs) > size for cell in offered):
        gates = sum(len(cell.inputs) - 1 for cell in offered)
        yield from rewritten(graph, offered, _recipes(gates, size))


def _polished(graph: Graph) -> Iterator[Graph]:
    """All LUTs, less those that can be spared because some of their inputs never occur together."""
    offered = [cell for cell in graph.cells if len(cell.inputs) <= graph.target.lut_inputs]
    if len(offered) <= _MOST_POLISHED and _are_joined(offered):
        encoder = {cell.outputs[0] for cell in offered if cell.origin.section == "encoder"}
        read = {net for cell in offered if cell.outputs[0] not in encoder for net in cell.inputs}
        yield from rewritten(graph, offered, _POLISH, kept=encoder & read)


def _are_joined(cells: Sequence[Cell]) -> bool:
    """Whether one of the cells reads another."""
    nets = {cell.outputs[0] for cell in cells}
    return any(not nets.isdisjoint(cell.inputs) for cell in cells)


def _recipes(gates: int, size: int) -> list[str]:
    """Larger circuits get less effort."""
    if gates > 100_000:
        return ["strash; if -a" if gates > 1_000_000 else "strash; dc2; if -a"]
    # Without limits on its conflicts, ABC can spend minutes on a few thousand XORs.
    conflicts = 30 if gates > 3_000 else 300
    resubstitute = f"mfs2 -a -C {conflicts}"
    choose = f"dch -C {conflicts}; if -a; {resubstitute}"
    reshaped = f"{AFRESH}; strash; &get -n; &syn4; &put; if -a"
    if gates > 12_000:
        return [reshaped, f"{AFRESH}; strash; dc2; if -a", f"strash; {choose}"]
    pack = f"{choose}; lutpack -S 1; {resubstitute}"
    again = [f"strash; dc2; {pack}", f"strash; {pack}"]
    if gates > 3_000:
        plain = [f"strash; if -a; {resubstitute}", "strash; dc2; if -a", again[1]]
        return [*plain, reshaped, again[1]]
    first, second = (
        f"strash; &get -n; {rewrite}; &if -a -K {size}; &put; {resubstitute}"
        for rewrite in ("&syn2; &dch", "&synch2")
    )
    return [f"strash; {choose}", *again, first, again[0], second, *again]
