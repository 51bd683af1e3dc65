"""Rows that are likely to expose a wrong design: random ones, threshold edges, ties and more."""

import numpy as np

from lut2hw.bits import unpack
from lut2hw.bits.sums import run_starts
from lut2hw.model import Encoder, Model, Op, Vote
from lut2hw.model.arrays import owners, starts_of

RANDOM_ROWS = 500
_EXHAUSTIVE_BITS = 10
# An edge shows only if the rest of the row lets it through, so each is tried in several rows.
_EDGE_REPEATS = 16
_EDGE_ROWS = 512
# Chance alone tries every part of a comparison with a feature up to this wide.
_NARROW_BITS = 8
_ADDRESS_ROWS = 128
_RARE_ARITY = 10
_POOL_ROWS, _POOL_CODES, _POOL_PINS = 1 << 14, 1 << 20, 1 << 23
_TIE_ROWS = 64
_TIE_CHILDREN = 8
_TIE_ROUNDS = 40
_TIE_CELLS = 1 << 25


def stimulus(model: Model, random_rows: int = RANDOM_ROWS, seed: int = 0) -> dict[str, np.ndarray]:
    """Rows of codes by kind: "random", "edges", "near", "addresses", "ties" and "rare".

    A kind that the model has no use for is left out.
    A design with few input bits gets "exhaustive", every input, in their place.
    """
    encoder = model.encoder
    if encoder.input_bits <= _EXHAUSTIVE_BITS:
        patterns = np.arange(1 << encoder.input_bits)[:, None] >> np.arange(encoder.input_bits)
        return {"exhaustive": encoder.codes_of_port(patterns & 1)}
    rng, edges = np.random.default_rng(seed), _Edges(encoder)
    kinds = {
        "random": _random_rows(edges, random_rows, rng),
        "edges": _edge_rows(edges, rng),
        "near": _near_rows(encoder, edges, random_rows, rng),
        "addresses": _address_rows(model, edges, rng),
        "ties": _tie_rows(model, edges, rng),
    }
    kinds = {kind: codes.astype(encoder.code_type) for kind, codes in kinds.items()}
    kinds["rare"] = _rare_rows(model, np.concatenate(list(kinds.values())), edges, random_rows, rng)
    return {kind: codes for kind, codes in kinds.items() if len(codes)}


def fewest_generated(model: Model, random_rows: int) -> int:
    """How many rows `stimulus` gives at least."""
    bits = model.encoder.input_bits
    return 1 << bits if bits <= _EXHAUSTIVE_BITS else random_rows


def count_ties(model: Model, codes: np.ndarray) -> int:
    """In how many rows two classes share the highest score."""
    return int(np.sum(_margins(model, codes) == 0)) if _can_tie(model) else 0


class _Edges:
    """For each feature, ascending: the ends of its range and the codes beside each constant."""

    def __init__(self, encoder: Encoder) -> None:
        self.code_type = encoder.code_type
        self.lowest = np.array([feature.format.lowest for feature in encoder.features])
        self.highest = np.array([feature.format.highest for feature in encoder.features])
        every, compared = np.arange(len(encoder.features)), encoder.op != Op.BIT
        feature, equal = encoder.feature[compared], encoder.op[compared] == Op.EQUAL
        constant = encoder.constant[compared].clip(self.lowest[feature], self.highest[feature])
        below = np.maximum(constant - 1, self.lowest[feature])
        above = constant + (equal & (constant < self.highest[feature]))
        owner = np.concatenate([every, every, feature, feature, feature])
        code = np.concatenate([self.lowest, self.highest, below, constant, above])
        order = np.lexsort((code, owner))
        owner, code = owner[order], code[order]
        new = run_starts(owner, code)[:-1]
        self.codes, self.count = code[new], np.bincount(owner[new])
        self.start = starts_of(self.count)[:-1]

    def draw(self, features: np.ndarray, place: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """A code between two neighbouring edges; `place`, from 0 up to 1, picks the lower."""
        last = self.count[features] - 1
        gap = (place * (last + 1)).astype(np.int64)
        low = self.codes[self.start[features] + gap]
        following = self.codes[self.start[features] + np.minimum(gap + 1, last)]
        return rng.integers(low, np.maximum(following - 1, low), endpoint=True)


def _random_rows(edges: _Edges, rows: int, rng: np.random.Generator) -> np.ndarray:
    """Half are uniform. Half fall among the thresholds, and lean low or high as a whole."""
    features, leaning = np.arange(len(edges.count)), rows // 2
    shape = (rows - leaning, len(features))
    uniform = rng.integers(edges.lowest, edges.highest, shape, endpoint=True)
    place = rng.random((leaning, len(features)), np.float32) ** rng.lognormal(0, 1, (leaning, 1))
    return np.concatenate([uniform, edges.draw(features, place * (1 - 1e-9), rng)])


def _edge_rows(edges: _Edges, rng: np.random.Generator) -> np.ndarray:
    """All features lowest, all highest, and every edge of every feature in shuffled company."""
    most = int(edges.count.max())
    rows = max(most, min(most * _EDGE_REPEATS, _EDGE_ROWS))
    turns = rng.permuted(np.arange(rows)[:, None] % edges.count, axis=0)
    return np.vstack([edges.lowest, edges.highest, edges.codes[edges.start + turns]])


def _near_rows(encoder: Encoder, edges: _Edges, rows: int, rng: np.random.Generator) -> np.ndarray:
    """Edges with some low bits at random, which matter only if the high ones are a constant's."""
    bits = np.diff(encoder.offsets)
    wide = bits[encoder.feature[encoder.op != Op.BIT]].max(initial=0) > _NARROW_BITS
    shape = (rows if wide else 0, len(bits))
    noise = rng.integers(edges.highest >> rng.integers(bits, size=shape), endpoint=True)
    return edges.codes[edges.start + rng.integers(edges.count, size=shape)] ^ noise


def _rare_rows(
    model: Model, known: np.ndarray, edges: _Edges, most: int, rng: np.random.Generator
) -> np.ndarray:
    """From many random rows, those that read the most entries of tables that no known row does."""
    logic, width = model.logic, known.shape[1]
    pins = max(1, len(logic.fanin), logic.n_signals)
    size = min(_POOL_ROWS, _POOL_CODES // width, _POOL_PINS // pins)
    if size < 2 * len(known):
        return known[:0]
    pool = _random_rows(edges, size - len(known), rng).astype(edges.code_type)
    rows = np.concatenate([known, rng.permutation(pool)])
    planes = logic.evaluate(model.encoder.encode(rows), np.arange(logic.n_signals))
    signals, firsts = unpack(planes, size).T, np.zeros(size, np.int64)
    for arity in range(1, _RARE_ARITY + 1):
        starts = logic.fanin_start[:-1][logic.arity == arity]
        entry = np.arange(len(starts), dtype=np.int32)[:, None]
        for pin in range(arity):
            entry = entry << 1 | signals[logic.fanin[starts + pin]]
        first = np.full(len(starts) << arity, size)
        np.minimum.at(first, entry.ravel(), np.tile(np.arange(size), len(starts)))
        firsts += np.bincount(first, minlength=size + 1)[:size]
    firsts[: len(known)] = 0
    return rows[np.argsort(-firsts, kind="stable")[: min(most, np.count_nonzero(firsts))]]


def _address_rows(model: Model, edges: _Edges, rng: np.random.Generator) -> np.ndarray:
    """Rows that hit addresses of the sparse tables on the encoder, which chance hardly does."""
    logic, encoder = model.logic, model.encoder
    nodes = np.flatnonzero(logic.sparse & (np.diff(logic.word_start) > 0))
    rows = _random_rows(edges, _ADDRESS_ROWS if len(nodes) else 0, rng)
    for row in rows:
        # Tables that share a feature contend for it, and the last in this order has its way.
        chosen = rng.permutation(nodes)[: len(row)]
        address = logic.words[rng.integers(logic.word_start[chosen], logic.word_start[chosen + 1])]
        starts = starts_of(logic.fanin_start[chosen + 1] - logic.fanin_start[chosen])
        table = owners(starts)
        pin = np.arange(len(table)) - starts[table]
        signal = logic.fanin[logic.fanin_start[chosen][table] + pin]
        wanted = (address[table] >> pin.astype(np.uint64)) & np.uint64(1) == 1
        direct = signal < encoder.n_bits
        _steer(row, encoder, signal[direct], wanted[direct], table[direct], edges)
    return rows


def _steer(
    row: np.ndarray,
    encoder: Encoder,
    bit: np.ndarray,
    wanted: np.ndarray,
    priority: np.ndarray,
    edges: _Edges,
) -> None:
    """Move codes so that encoded bits take the wanted values, as far as they agree."""
    feature, op, constant = encoder.feature[bit], encoder.op[bit], encoder.constant[bit]
    holder = np.full(len(row), -1)
    np.maximum.at(holder, feature, priority)
    holds = priority == holder[feature]
    raised, lowered = holds & wanted & (op != Op.BIT), holds & ~wanted & (op != Op.BIT)
    np.minimum.at(row, feature[lowered], constant[lowered] - 1)
    row[feature[raised]] = edges.lowest[feature[raised]]
    np.maximum.at(row, feature[raised], constant[raised])
    ones, zeros = holds & wanted & (op == Op.BIT), holds & ~wanted & (op == Op.BIT)
    np.bitwise_or.at(row, feature[ones], 1 << constant[ones])
    np.bitwise_and.at(row, feature[zeros], ~(1 << constant[zeros]))
    # Wrap, as the port does: a sign bit may have been set or cleared.
    row[:] = ((row - edges.lowest) & (edges.highest - edges.lowest)) + edges.lowest


def _tie_rows(model: Model, edges: _Edges, rng: np.random.Generator) -> np.ndarray:
    """Climb from random rows towards a tie at the top. Those that end short are close calls."""
    rows = _random_rows(edges, _TIE_ROWS if _can_tie(model) else 0, rng).astype(edges.code_type)
    if not len(rows):
        return rows
    margin, width = _margins(model, rows), rows.shape[1]
    cells = _TIE_ROWS * _TIE_CHILDREN * max(width, model.logic.n_nodes // 8)
    for _ in range(np.clip(_TIE_CELLS // cells, 4, _TIE_ROUNDS)):
        if not len(untied := np.flatnonzero(margin)):
            break
        children = np.repeat(rows[untied], _TIE_CHILDREN, axis=0)
        changes = np.ceil(max(2, width / 4) ** rng.uniform(-0.2, 1, len(children))).astype(int)
        child = np.repeat(np.arange(len(children)), changes)
        feature = rng.integers(width, size=len(child))
        children[child, feature] = edges.draw(feature, rng.random(len(child)), rng)
        found = _margins(model, children)
        best = (
            found.reshape(len(untied), -1).argmin(axis=1) + np.arange(len(untied)) * _TIE_CHILDREN
        )
        kept = found[best] <= margin[untied]
        rows[untied[kept]], margin[untied[kept]] = children[best[kept]], found[best[kept]]
    return rows


def _can_tie(model: Model) -> bool:
    return isinstance(model.head, Vote) and len(model.head.classes) > 1


def _margins(model: Model, codes: np.ndarray) -> np.ndarray:
    """How far the highest score of each row lies above the next."""
    top = np.partition(model.scores_for_codes(codes), -2, axis=1)
    return top[:, -1] - top[:, -2]
