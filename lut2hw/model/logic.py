"""A directed acyclic graph of truth tables."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from lut2hw.bits import TableProgram, reaching
from lut2hw.limits import MAX_DENSE_ARITY, MAX_NODES, MAX_OUTPUTS, MAX_SPARSE_ARITY, check_limit
from lut2hw.model.arrays import (
    freeze,
    owners,
    require,
    require_ascending,
    require_starts,
    starts_of,
    within,
)


@dataclass(frozen=True, eq=False)
class Logic:
    """Truth tables in topological order; make one with `LogicBuilder`.

    Signals `0 .. n_inputs - 1` are the encoded bits, and node `j` drives signal `n_inputs + j`.
    It reads `fanin[fanin_start[j]:fanin_start[j + 1]]`, of which the first is the lowest address
    bit, and owns `words[word_start[j]:word_start[j + 1]]`. For a dense node, bit `a % 64` of word
    `a // 64` is the output at address `a`; a node of arity 0 is a constant. For a `sparse` node
    the words are the addresses, ascending, at which the output is 1.
    """

    n_inputs: int
    fanin_start: np.ndarray
    fanin: np.ndarray
    word_start: np.ndarray
    words: np.ndarray
    sparse: np.ndarray
    layer: np.ndarray
    layer_names: tuple[str, ...]
    outputs: np.ndarray

    def __post_init__(self) -> None:
        check_limit(len(self.sparse), MAX_NODES, "tables")
        check_limit(len(self.outputs), MAX_OUTPUTS, "outputs")
        freeze(self, fanin_start=np.int64, fanin=np.int32, word_start=np.int64, words=np.uint64)
        freeze(self, sparse=np.bool_, layer=np.int32, outputs=np.int32)
        require_starts(self.fanin_start, self.n_nodes, len(self.fanin), "fanin_start")
        require_starts(self.word_start, self.n_nodes, len(self.words), "word_start")
        readers = self.n_inputs + owners(self.fanin_start)
        require(within(self.fanin, readers), "a table reads a signal that is not defined before it")
        require(within(self.outputs, self.n_signals), "an output is not a signal")
        named = len(self.layer) == self.n_nodes and within(self.layer, len(self.layer_names))
        require(named, "a table lies in no layer")
        self._check_tables()

    def _check_tables(self) -> None:
        arity, dense = self.arity, ~self.sparse
        check_limit(int(arity[dense].max(initial=0)), MAX_DENSE_ARITY, "inputs of a full table")
        check_limit(int(arity.max(initial=0)), MAX_SPARSE_ARITY, "inputs of a sparse table")
        expected = ((1 << arity[dense]) + 63) // 64
        require(np.all(np.diff(self.word_start)[dense] == expected), "a table has the wrong size")
        short = dense & (arity < 6)
        spare = self.words[self.word_start[:-1][short]] >> (1 << arity[short]).astype(np.uint64)
        require(not spare.any(), "a table has more entries than addresses")
        if self.sparse.any():
            owner = owners(self.word_start)
            listed = self.sparse[owner]
            addresses, owner = self.words[listed], owner[listed]
            require_ascending(addresses, owner, "the addresses of a sparse table")
            too_wide = addresses >> arity[owner].astype(np.uint64)
            require(not too_wide.any(), "an address is wider than its table")

    @property
    def n_nodes(self) -> int:
        """The number of tables."""
        return len(self.sparse)

    @property
    def n_signals(self) -> int:
        """The number of inputs and tables."""
        return self.n_inputs + self.n_nodes

    @property
    def arity(self) -> np.ndarray:
        """The number of inputs of each table."""
        return np.diff(self.fanin_start)

    def inputs_of(self, node: int) -> np.ndarray:
        """The signals that a node reads, lowest address bit first."""
        return self.fanin[self.fanin_start[node] : self.fanin_start[node + 1]]

    def words_of(self, node: int) -> np.ndarray:
        """A dense node's packed entries, or a sparse node's addresses."""
        return self.words[self.word_start[node] : self.word_start[node + 1]]

    def truth_table(self, node: int) -> int:
        """A dense node's table as an integer, whose bit `a` is the output at address `a`."""
        if self.sparse[node]:
            raise ValueError(f"node {node} is sparse; read its addresses")
        return int.from_bytes(self.words_of(node).tobytes(), "little")

    def addresses(self, node: int) -> np.ndarray:
        """The addresses at which a node, dense or sparse, gives 1."""
        words = self.words_of(node)
        if self.sparse[node]:
            return words
        entries = np.unpackbits(words.view(np.uint8), bitorder="little")
        return np.flatnonzero(entries).astype(np.uint64)

    def live(self) -> np.ndarray:
        """For each signal, whether a path leads from it to an output."""
        return reaching(self.n_inputs, self.fanin_start, self.fanin, self.outputs)

    def pruned(self) -> "Logic":
        """The same function without the tables that reach no output."""
        # There are no loops, so if every table is read, every one leads to an output.
        readers = np.bincount(np.r_[self.fanin, self.outputs], minlength=self.n_signals)
        if readers[self.n_inputs :].all():
            return self
        kept = self.live()
        kept[: self.n_inputs] = True
        nodes, renumbered = kept[self.n_inputs :], np.cumsum(kept) - 1
        sizes = np.diff(self.word_start)
        return replace(
            self,
            fanin_start=starts_of(self.arity[nodes]),
            fanin=renumbered[self.fanin[np.repeat(nodes, self.arity)]],
            word_start=starts_of(sizes[nodes]),
            words=self.words[np.repeat(nodes, sizes)],
            sparse=self.sparse[nodes],
            layer=self.layer[nodes],
            outputs=renumbered[self.outputs],
        )

    def evaluate(self, planes: np.ndarray, signals: np.ndarray | None = None) -> np.ndarray:
        """The planes of the outputs, or of other `signals`, given those of the inputs."""
        wanted = self.outputs if signals is None else np.asarray(signals)
        require(within(wanted, self.n_signals), "no such signal")
        require(len(planes) == self.n_inputs, f"the logic takes {self.n_inputs} planes")
        return self._program.run(planes, wanted)

    @cached_property
    def _program(self) -> TableProgram:
        return TableProgram(self.fanin_start, self.fanin, self.word_start, self.words, self.sparse)
