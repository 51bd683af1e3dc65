"""Builds the sums and the choice of class."""

from typing import NamedTuple

from lut2hw.compiler.argmax import argmax
from lut2hw.compiler.cells import FALSE, Origin
from lut2hw.compiler.graph import Graph
from lut2hw.compiler.sums import weighted_sum
from lut2hw.compiler.thresholds import at_least
from lut2hw.compiler.votes import Tally


class Scores(NamedTuple):
    """Class `c` has `widths[c]` bits, whose number times `scale`, plus `offsets[c]`, is its score.

    Unless they are `exact`, the scores lack a part that is the same for every class.
    """

    widths: tuple[int, ...]
    offsets: tuple[int, ...]
    scale: int
    exact: bool


def build_head(graph: Graph, tally: Tally) -> Scores:
    """Make the class index, followed by the bits of each class's sum, the roots of the graph."""
    sums, scale, exact = tally
    totals = []
    for number, (weights, constant, _) in enumerate(sums):
        graph.origin = Origin("head", f"sum{number}")
        totals.append(weighted_sum(graph, weights, constant))
    graph.origin = Origin("head", "argmax")
    if len(sums) == 2 and not exact:
        to_win = (sums[0].offset - sums[1].offset) // scale + 1
        index = [at_least(graph, totals[1], [to_win])[to_win]]
    else:
        index = argmax(graph, totals)
    if exact:
        width = max(1, *map(len, totals))
        totals = [total + [FALSE] * (width - len(total)) for total in totals]
    graph.keep(index + [bit for total in totals for bit in total])
    return Scores(tuple(map(len, totals)), tuple(one.offset for one in sums), scale, exact)
