"""The order of the passes, from a Model to a Netlist."""

from collections.abc import Iterator

import numpy as np

from lut2hw.compiler.cells import Cell, luts
from lut2hw.compiler.collapse import collapse
from lut2hw.compiler.graph import Graph
from lut2hw.compiler.head import Scores, build_head
from lut2hw.compiler.lower import lower
from lut2hw.compiler.netlist import Netlist
from lut2hw.compiler.pairing import pair_tables
from lut2hw.compiler.phases import absorb_inversions
from lut2hw.compiler.pipeline import Timing
from lut2hw.compiler.remap import remap
from lut2hw.compiler.small_head import small_heads
from lut2hw.compiler.target import Target
from lut2hw.compiler.votes import tally_of
from lut2hw.errors import InputError
from lut2hw.limits import MAX_STAGES
from lut2hw.memory import without_collections
from lut2hw.model import Model, Vote
from lut2hw.progress import task

# Left to itself the compiler gives each stage the delay of this many LUTs, up to a latency.
_DEFAULT_LEVELS = 4
_MOST_DEFAULT_STAGES = 16


def compile_model(
    model: Model,
    target: Target,
    *,
    stages: int | None = None,
    fmax: float | None = None,
    scores: bool = False,
) -> Netlist:
    """A circuit that gives the model's answer for every input, and its exact `scores` if asked.

    It has `stages` registers on every path, or as many as `fmax` MHz needs by the delay model.
    """
    _check_options(model, stages, fmax, scores)
    with task("Compiling", 2) as advance, without_collections():
        circuits = (_packed(*built) for built in _candidates(model, target, scores))
        cells, roots, layout = min(circuits, key=lambda c: sum(luts(cell, target) for cell in c[0]))
        advance(1)
        outputs, score_bits = roots[: model.output_bits], roots[model.output_bits :]
        timing = Timing(cells, roots if scores else outputs, target)
        latency, period = _pace(timing, target, stages, fmax)
        stage = timing.assign(period)
    period = timing.slowest_stage(stage) + target.delays.register
    return Netlist(
        target, (*cells,), (*stage,), (*outputs,), latency, period, layout, (*score_bits,)
    )


def _check_options(model: Model, stages: int | None, fmax: float | None, scores: bool) -> None:
    model.require_fixed_logic()
    if stages is not None and fmax is not None:
        raise InputError("give either stages or fmax, since each decides the other")
    if stages is not None and stages not in range(MAX_STAGES + 1):
        raise InputError(f"stages must be a whole number from 0 to {MAX_STAGES:,}, not {stages!r}")
    if fmax is not None and not 0.001 <= fmax < float("inf"):
        raise InputError(f"fmax must be a positive number of MHz, not {fmax!r}")
    if scores and not isinstance(model.head, Vote):
        raise InputError("this model gives output bits, so it has no scores to put out")


def _candidates(model: Model, target: Target, exact: bool) -> Iterator[tuple[Graph, Scores | None]]:
    if not isinstance(model.head, Vote):
        yield remap(lower(model, list(range(model.output_bits)), target)), None
        return
    voting = np.unique(model.head.output).tolist()
    logic = remap(lower(model, voting, target))
    tally = tally_of(model.head, dict(zip(voting, logic.roots, strict=True)), exact=exact)
    scores = build_head(graph := logic.copy(), tally)
    yield collapse(graph), scores
    yield from small_heads(logic, tally, model.head.index_bits)


def _packed(graph: Graph, scores: Scores | None) -> tuple[list[Cell], list[int], Scores | None]:
    cells, roots = absorb_inversions(graph)
    return pair_tables(cells, graph.target), roots, scores


def _pace(
    timing: Timing, target: Target, stages: int | None, fmax: float | None
) -> tuple[int, int]:
    """The latency, and the picoseconds of logic that a stage may hold."""
    if fmax is not None:
        period = int(1e6 / fmax) - target.delays.register
        if period < timing.shortest_period:
            highest = 1_000_000 // (timing.shortest_period + target.delays.register)
            raise InputError(
                f"{fmax:g} MHz is out of reach on {target.name}: with a register after every "
                f"cell, the delay model gives this circuit {highest} MHz"
            )
        return timing.stages_needed(period), period
    if stages is None:
        usual = max(timing.shortest_period, _DEFAULT_LEVELS * target.delays.lut)
        stages = min(timing.stages_needed(usual), _MOST_DEFAULT_STAGES)
    return int(stages), timing.period_for(max(1, int(stages)))
