"""Merges the nodes of a design into those of the Reference that compute the same.

Simulation proposes pairs. Each is proved over a *window*, a cut of a few nodes below both, by
trying all values of the cut. This is what makes wide tables cheap; ABC gets what is left.
"""

from collections import defaultdict, deque
from collections.abc import Sequence

import numpy as np

from lut2hw.flow.proof import truth
from lut2hw.flow.proof.reference import Reference
from lut2hw.flow.proof.solver import Solver
from lut2hw.model import Op
from lut2hw.model.arrays import owners

_MAX_CUT = 20
_MAX_INTEGER_CUT = 11
_MAX_REFERENCE_NODES = 200
_CANDIDATES = 3
_SIGNATURE_WORDS = 32


def match(
    reference: Reference, literals: Sequence[int], planes: np.ndarray, solver: Solver
) -> dict[int, int]:
    """For nodes below `literals`, a literal that is proved equal. `planes` are sample inputs."""
    graph, end = reference.graph, reference.end
    nodes = [node for node in graph.cone(literals, range(end)) if node >= end]
    own = graph.cone(reference.outputs, {literal >> 1 for literal in reference.encoded})
    signature = _signatures(reference, own + nodes, planes)
    alike: dict[tuple[bytes, tuple[int, ...]], list[int]] = defaultdict(list)
    for node in own:
        wave, inverted = signature[node]
        alike[wave, ()].append(2 * node + inverted)
        alike[wave, graph.fanins[node] or (0,)].append(2 * node + inverted)

    windows, merged = _Windows(reference), _match_encoder(reference, nodes, solver)
    for node in nodes:
        if node in merged:
            continue
        merged[node] = literal = graph.rebuilt(node, merged)
        wave, inverted = signature[node]
        if literal >> 1 < end or (wave, ()) not in alike:
            continue
        solver.remaining()
        cut = windows.cut_below(literal)
        candidates = alike.get((wave, tuple(cut)), []) + alike[wave, ()][: _CANDIDATES + 1]
        if len(alike[wave, ()]) > _CANDIDATES:
            candidates = alike.get((wave, tuple(cut)), [])[: 8 * _CANDIDATES]
        for candidate in dict.fromkeys(candidates):
            if windows.are_equal(literal, candidate ^ inverted, cut):
                merged[node] = candidate ^ inverted
                break
    return merged


def _signatures(
    reference: Reference, nodes: list[int], planes: np.ndarray
) -> dict[int, tuple[bytes, int]]:
    """Each node's values on the samples, inverted if need be to start with 0, and whether so."""
    logic = reference.graph.logic([2 * node for node in nodes], reference.inputs)
    waves = logic.evaluate(np.ascontiguousarray(planes[:, :_SIGNATURE_WORDS]))
    inverted = waves[:, :1] & np.uint64(1)
    waves ^= -inverted
    signatures = zip(map(bytes, waves), inverted.ravel().tolist(), strict=True)
    return dict(zip(nodes, signatures, strict=True))


def _match_encoder(reference: Reference, nodes: list[int], solver: Solver) -> dict[int, int]:
    """Comparators are too wide for a window, and too much alike to tell apart by simulation."""
    graph, offsets = reference.graph, reference.model.encoder.offsets
    bits = zip(reference.inputs, owners(offsets).tolist(), strict=False)
    feature = {literal >> 1: owner for literal, owner in bits}
    for node in graph.cone([*reference.encoded, *(2 * node for node in nodes)]):
        if len(read := {feature.get(fanin) for fanin in graph.fanins[node]}) == 1:
            feature[node] = read.pop()
    if not (narrow := [2 * node for node in nodes if feature.get(node) is not None]):
        return {}
    equal = solver.equals(graph, [*reference.encoded, *narrow])
    end = reference.end
    return {node: literal for node, literal in equal.items() if literal >> 1 < end <= node}


class _Windows:
    def __init__(self, reference: Reference) -> None:
        self._graph, self._end = reference.graph, reference.end
        self._encoded = {literal >> 1 for literal in reference.encoded}
        # For the node of each comparison: its literal, feature, operation and constant.
        self._tests: dict[int, tuple[int, int, int, int]] = {}
        encoder = reference.model.encoder
        columns = (encoder.feature.tolist(), encoder.op.tolist(), encoder.constant.tolist())
        for literal, feature, op, constant in zip(reference.encoded, *columns, strict=True):
            if op != Op.BIT:
                self._tests[literal >> 1] = (literal, feature, op, constant)

    def cut_below(self, literal: int) -> list[int]:
        """The nodes of the reference that a node of the design is built on."""
        return [node for node in self._graph.cone([literal], range(self._end)) if node < self._end]

    def are_equal(self, literal: int, candidate: int, cut: list[int]) -> bool:
        """True is a proof. False only means that this window does not show it."""
        if len(cut) <= _MAX_CUT:
            cut = self._with_cut_of(candidate, cut)
        if self._agree(literal, candidate, cut):
            return True
        # The nodes of a cut may be related, as the parts of two trees of XORs are.
        lowest = self._lowest_cut(literal, candidate)
        return lowest is not None and lowest != cut and self._agree(literal, candidate, lowest)

    def _lowest_cut(self, *literals: int) -> list[int] | None:
        """The encoded bits and inputs that the literals read, unless much lies in between."""
        seen = {literal >> 1 for literal in literals} - {0}
        pending, cut = list(seen), []
        while pending and len(seen) <= _MAX_REFERENCE_NODES:
            fanins = self._graph.fanins[node := pending.pop()]
            if node in self._encoded or not fanins:
                cut.append(node)
            else:
                pending += set(fanins) - seen
                seen.update(fanins)
        return None if pending else sorted(cut)

    def _agree(self, literal: int, candidate: int, cut: list[int]) -> bool:
        if len(cut) > _MAX_CUT:
            return False
        always = truth.ones(len(cut))
        values = {0: 0, **dict(zip(cut, truth.variables(len(cut)), strict=True))}
        difference = self._table(self._graph.xor(literal, candidate), cut, dict(values), always)
        return not difference or not difference & self._possible(values, always)

    def _with_cut_of(self, candidate: int, cut: list[int]) -> list[int]:
        """Extend the cut by the nodes that the candidate reads and that do not depend on it."""
        fanins, lowest = self._graph.fanins, min(cut, default=0)
        seen, pending = {*cut, candidate >> 1}, deque([candidate >> 1])
        opened: list[int] = []
        while pending and len(opened) < _MAX_REFERENCE_NODES:
            node = pending.popleft()
            if node > lowest and node not in self._encoded and node not in cut:
                opened.append(node)
                pending += (fanin for fanin in fanins[node] if fanin not in seen)
                seen.update(fanins[node])
        above = set(cut)
        for node in sorted(opened):
            if not above.isdisjoint(fanins[node]):
                above.add(node)
        leaves = {*cut, *(seen - above)}
        reached = {
            *cut,
            *(node for node in self._graph.cone([candidate], leaves) if node in leaves),
        }
        # A node that the rest of the cut determines must not be varied freely.
        return [n for n in sorted(reached) if not (fanins[n] and reached.issuperset(fanins[n]))]

    def _table(self, literal: int, cut: list[int], values: dict[int, int], always: int) -> int:
        graph = self._graph
        if len(cut) > _MAX_INTEGER_CUT:
            words = b"".join(values[node].to_bytes(1 << len(cut) - 3, "little") for node in cut)
            planes = np.frombuffer(words, np.uint64).reshape(len(cut), -1)
            logic = graph.logic([literal], [2 * node for node in cut])
            return int.from_bytes(logic.evaluate(planes).tobytes(), "little")
        for node in graph.cone([literal], values):
            if node not in values:
                pins = [values[fanin] for fanin in graph.fanins[node]]
                values[node] = truth.compose(graph.tables[node], pins, always)
        return values[literal >> 1] ^ always * (literal & 1)

    def _possible(self, values: dict[int, int], always: int) -> int:
        """The values of the cut that can occur, given that its comparisons share features."""
        groups = defaultdict(list)
        for node in values.keys() & self._tests.keys():
            literal, feature, op, constant = self._tests[node]
            groups[feature].append((values[node] ^ always * (literal & 1), op, constant))
        possible = always
        for tests in groups.values():
            some_code = 0
            for code in {constant + step for _, _, constant in tests for step in (-1, 0, 1)}:
                this_code = always
                for table, op, constant in tests:
                    holds = code == constant if op == Op.EQUAL else code >= constant
                    this_code &= table if holds else ~table
                some_code |= this_code
            possible &= some_code
        return possible
