"""Other ways to build a head of few votes, where whole adders would waste LUTs.

Plain gates let ABC merge the sums with the tables before them, and with the argmax after them.
A proof then has to use SAT where it would have used the adders' identities, which sets the limits.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from lut2hw.compiler.cells import Origin
from lut2hw.compiler.decompose import build_wide
from lut2hw.compiler.graph import Graph
from lut2hw.compiler.head import Scores, build_head
from lut2hw.compiler.remap import remap
from lut2hw.compiler.target import TARGETS, Target
from lut2hw.compiler.votes import Tally

# In bits to be added: for one class, for all, and for all when no scores are left to cut at.
_MOST_IN_A_SUM = 28
_MOST_IN_ALL = 400
_MOST_WITHOUT_SCORES = 36
_MOST_TABULATED = 12
_MOST_CELLS = 2_000


def small_heads(
    logic: Graph, tally: Tally, index_bits: int
) -> Iterator[tuple[Graph, Scores | None]]:
    """Copies of `logic` with a head; one with no Scores gives the class index alone."""
    if len(logic.cells) > _MOST_CELLS:
        return
    added = [sum(weight.bit_count() for weight in one.weights.values()) for one in tally.sums]
    nets = sorted({literal & ~1 for one in tally.sums for literal in one.weights})
    if len(nets) <= _MOST_TABULATED and not tally.exact:
        graph = logic.copy()
        graph.origin = Origin("head", "argmax")
        graph.keep(build_wide(graph, nets, _index_tables(tally, nets, index_bits)))
        yield remap(graph), None
    if max(added) > _MOST_IN_A_SUM or sum(added) > _MOST_IN_ALL:
        return
    keeps_scores = tally.exact or sum(added) > _MOST_WITHOUT_SCORES
    for without_blocks in _without_blocks(logic.target):
        scores = build_head(graph := logic.copy(without_blocks), tally)
        if not keeps_scores:
            graph.keep(graph.roots[:index_bits])
        yield remap(graph.copy(logic.target)), scores if keeps_scores else None


def _without_blocks(target: Target) -> list[Target]:
    """The target with full adders alone and, if its LUTs hold them, with larger counters."""
    plain = replace(
        target, has_blocks=False, counting_carry=False, carry_feed=0, compared_per_carry=0
    )
    counters = [((3,),), *[TARGETS["generic"].counters] * (target.lut_inputs >= 6)]
    return [replace(plain, counters=shapes) for shapes in counters]


def _index_tables(tally: Tally, nets: Sequence[int], index_bits: int) -> list[int]:
    addresses = np.arange(1 << len(nets))
    value_of = {net: addresses >> pin & 1 for pin, net in enumerate(nets)}
    best, winner = np.full(len(addresses), np.iinfo(np.int64).min), np.zeros_like(addresses)
    for index, (weights, constant, offset) in enumerate(tally.sums):
        terms = (w * (value_of[literal & ~1] ^ literal & 1) for literal, w in weights.items())
        score = sum(terms, np.full(len(addresses), constant)) * tally.scale + offset
        winner[score > best] = index
        best = np.maximum(best, score)
    planes = (np.packbits(winner >> bit & 1, bitorder="little") for bit in range(index_bits))
    return [int.from_bytes(plane.tobytes(), "little") for plane in planes]
