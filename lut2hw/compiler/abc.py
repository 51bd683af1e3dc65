"""Hands some of a graph's tables to ABC, and puts what it makes of them in their place."""

import re
import tempfile
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

from lut2hw.compiler import truth
from lut2hw.compiler.cells import SECTIONS, Cell, Lut, Origin
from lut2hw.compiler.gates import multiplex
from lut2hw.compiler.graph import Graph, normalise
from lut2hw.compiler.target import Target
from lut2hw.errors import ToolError
from lut2hw.external.yosys import run_abc

# A recipe that starts with this goes back to the tables as they were offered.
AFRESH = "read_bench in.bench; bdd; sop"

_LINE = re.compile(r"^(\S+) *= *(?:(gnd|vdd)|LUT 0x(\w+) *\((.*)\))", re.MULTILINE)
_WIDEST_FOR_ABC = 6
_LONGEST_REMEMBERED = 50_000
# The usual share of a dual-output LUT that a table of 1, 2 ... inputs takes.
_PAIRED_SHARES = (0.3, 0.5, 0.6, 0.9, 0.95, 1.0)

Lines = list[tuple[str, ...]]


def rewritten(
    graph: Graph, offered: Sequence[Cell], recipes: Sequence[str], kept: Collection[int] = ()
) -> Iterator[Graph]:
    """The graph with the `offered` tables as each recipe leaves them, the most promising first.

    A recipe is a line of ABC commands, and goes on from the last. Its `if` maps to the target's
    LUTs. The nets in `kept` keep their functions and their names.
    """
    soft = {cell.outputs[0] for cell in offered}
    hard = [cell for cell in graph.cells if cell.outputs[0] not in soft]
    read = {root & ~1 for root in graph.roots}.union(kept, *(cell.inputs for cell in hard))
    outputs = [cell.outputs[0] for cell in offered if cell.outputs[0] in read]
    shares = _shares(graph.target)
    bench = _bench(graph, offered, outputs)
    run = run_recipes if len(bench) <= _LONGEST_REMEMBERED else run_recipes.__wrapped__
    results = run(bench, shares, tuple(recipes))

    def area(lines: Lines) -> float:
        return sum(shares[commas] for line in lines if (commas := line[-1].count(",")))

    for lines in sorted(results, key=area):
        # ABC cannot see the paths through the other tables, so it may close a loop.
        with suppress(CycleError):
            yield graph.rebuilt(_in_order(graph, hard, _mapped_cells(lines, graph)))


def _shares(target: Target) -> tuple[float, ...]:
    return _PAIRED_SHARES if target.dual_inputs else (1.0,) * target.lut_inputs


@lru_cache(maxsize=128)
def run_recipes(bench: str, shares: tuple[float, ...], recipes: tuple[str, ...]) -> list[Lines]:
    """ABC is most of a small compile, and searches and sweeps ask it the same again and again."""
    library = "".join(f"{inputs} {share} 1\n" for inputs, share in enumerate(shares, 1))
    commands = ["read_lut sizes.lut", AFRESH]
    for index, recipe in enumerate(recipes):
        commands += [recipe, f"write_bench {index}.bench"]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "in.bench").write_text(bench)
        (folder / "sizes.lut").write_text(library)
        log = run_abc(commands, folder)
        paths = [folder / f"{index}.bench" for index in range(len(recipes))]
        if not all(path.exists() for path in paths):
            raise ToolError(f"ABC did not map the logic:\n{log[-1000:]}")
        return [_LINE.findall(path.read_text()) for path in paths]


def _bench(graph: Graph, cells: Sequence[Cell], outputs: Sequence[int]) -> str:
    driven = {cell.outputs[0] for cell in cells}
    inputs = sorted({net for cell in cells for net in cell.inputs} - driven)
    gates = Graph(len(inputs), graph.target)
    literal_of = {net: 2 * index + 2 for index, net in enumerate(inputs)}
    for cell in cells:
        literals = [literal_of[net] for net in cell.inputs]
        literal_of[cell.outputs[0]] = _as_gates(gates, literals, cell.table, {})
    names = {literal_of[net]: f"net{net}" for net in inputs}
    names |= {cell.outputs[0]: f"gate{cell.outputs[0]}" for cell in gates.cells}
    lines = [f"INPUT(net{net})" for net in inputs] + [f"OUTPUT(net{net})" for net in outputs]
    for cell in gates.cells:
        digits = f"{cell.table:0{(1 << len(cell.inputs)) // 4}x}"
        sources = ", ".join(names[net] for net in cell.inputs)
        lines.append(f"{names[cell.outputs[0]]} = LUT 0x{digits} ({sources})")
    for net in outputs:
        source, inverted = names.get(literal_of[net] & ~1), literal_of[net] & 1
        driver = f"{('BUFF', 'NOT')[inverted]}({source})" if source else ("gnd", "vdd")[inverted]
        lines.append(f"net{net} = {driver}")
    return "\n".join(lines) + "\n"


def _as_gates(graph: Graph, literals: Sequence[int], table: int, seen: dict) -> int:
    """A simple table as its decision diagram, since ABC reads a table minterm by minterm."""
    nets, table = normalise(literals, table)
    if len(nets) <= _WIDEST_FOR_ABC:
        return graph.lut(nets, table)
    if (nets, table) not in seen:
        halves = [_as_gates(graph, nets[:-1], t, seen) for t in truth.split(table, len(nets), 1)]
        seen[nets, table] = multiplex(graph, halves, nets[-1:])
    return seen[nets, table]


def _mapped_cells(lines: Lines, graph: Graph) -> Iterator[Cell]:
    inner: dict[str, int] = {}

    def net_of(name: str) -> int:
        if name.startswith("net"):
            return int(name.removeprefix("net"))
        return inner.get(name) or inner.setdefault(name, graph.new_net())

    for name, constant, digits, sources in lines:
        inputs = tuple(map(net_of, sources.replace(",", " ").split()))
        table = int(constant == "vdd") if constant else int(digits, 16) & truth.ones(len(inputs))
        yield Cell(Lut((table,)), inputs, (net_of(name),), graph.origin)


def _in_order(graph: Graph, kept: Sequence[Cell], mapped: Iterable[Cell]) -> list[Cell]:
    """In topological order, each new cell named after the earliest table that it helps to make."""
    driver = {cell.outputs[0]: cell for cell in (*kept, *mapped)}
    order = TopologicalSorter({net: cell.inputs for net, cell in driver.items()}).static_order()
    nets = [net for net in order if net in driver]
    old = {cell.outputs[0]: cell.origin for cell in graph.cells}
    readers: dict[int, list[Origin]] = defaultdict(list)
    cells = []
    for net in reversed(nets):
        origin = old.get(net) or min(readers[net], key=_section_index, default=graph.origin)
        cells.append(driver[net]._replace(origin=origin))
        for source in driver[net].inputs:
            readers[source].append(origin)
    return cells[::-1]


def _section_index(origin: Origin) -> int:
    return SECTIONS.index(origin.section)
