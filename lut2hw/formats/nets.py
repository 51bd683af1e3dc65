"""Gates that read and drive named nets, in any order, as BLIF, BENCH and PLA files give them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain, count, filterfalse
from typing import NamedTuple, cast

import numpy as np

from lut2hw.errors import InputError
from lut2hw.formats.order import topological_order
from lut2hw.formats.text import error_at, quoted
from lut2hw.limits import MAX_FEATURES, MAX_NODES, check_limit
from lut2hw.model import Logic
from lut2hw.model.arrays import owners, starts_of, within


class Function(NamedTuple):
    """A table's words, as `Logic` holds them."""

    words: bytes
    sparse: bool = False

    @classmethod
    def of_table(cls, table: int, arity: int) -> "Function":
        """From an integer whose bit `a` is the output at address `a`."""
        return cls(table.to_bytes(max(8, (1 << arity) // 8), "little"))


FALSE, TRUE = Function.of_table(0, 0), Function.of_table(1, 0)
BUFFER = Function.of_table(0b10, 1)


Driver = tuple[Sequence[int], Function | None, int]
"""The nets that a gate reads, its function, or None for an input, and its line."""


class Nets:
    """Nets are numbers, given in the order of their first mention."""

    def __init__(self) -> None:
        self._next = count().__next__
        self.by_name: dict[str, int] = defaultdict(self._next)
        self.drivers: dict[int, Driver] = {}
        self.inputs: list[int] = []
        self.outputs: list[int] = []
        self._labels: dict[int, str] = {}
        self._shared: dict[tuple[tuple[int, ...], Function], int] = {}

    def __len__(self) -> int:
        return len(self.by_name) + len(self._labels)

    def new(self, label: str = "") -> int:
        """A net that no name leads to; `label` is for messages."""
        self._labels[net := self._next()] = label
        return net

    def named(self, names: Iterable[str]) -> list[int]:
        """The net of each name, made at its first mention."""
        return list(map(self.by_name.__getitem__, names))

    def names(self) -> dict[int, str]:
        """The name or label of every net."""
        return dict(zip(self.by_name.values(), self.by_name, strict=True)) | self._labels

    def add_inputs(self, nets: Iterable[int], line: int) -> None:
        """Make these the next inputs."""
        for net in nets:
            self.drive(net, (), None, line)
            self.inputs.append(net)

    def drive(self, net: int, reads: Sequence[int], function: Function | None, line: int) -> None:
        """Give a net its one driver."""
        if net in self.drivers:
            name = quoted(self.names()[net])
            raise error_at(line, f"{name} is already defined, on line {self.drivers[net][2]}")
        self.drivers[net] = reads, function, line

    def gate(self, reads: Sequence[int], function: Function, line: int) -> int:
        """The net of a nameless gate, which is made only once."""
        key = (tuple(reads), function)
        if (net := self._shared.get(key)) is None:
            net = self._shared[key] = self.new()
            self.drivers[net] = reads, function, line
        return net

    def imply(self, constants: dict[str, Function]) -> None:
        """Drive those of these names that are used but not defined."""
        for name, function in constants.items():
            if name in self.by_name and self.by_name[name] not in self.drivers:
                self.drive(self.by_name[name], (), function, 1)

    def port_names(self) -> tuple[tuple[str, ...], tuple[str, ...]]:
        """The names of the inputs, and of the outputs."""
        name_of = self.names().__getitem__
        return tuple(map(name_of, self.inputs)), tuple(map(name_of, self.outputs))

    def logic(self) -> Logic:
        """The gates that reach an output."""
        check_limit(len(self.inputs), MAX_FEATURES, "inputs")
        # Most files define each net before they read it, and need no sorting.
        logic = self._in_order(self.drivers)
        if logic is None:
            return cast(Logic, self._in_order(self._sorted()))
        return logic.pruned()

    def _sorted(self) -> dict[int, Driver]:
        """The drivers that reach an output, each after those that it reads."""
        reads = [self.drivers[net][0] if net in self.drivers else () for net in range(len(self))]
        order = topological_order(reads, self.outputs, self._loop_error)
        for net in filterfalse(self.drivers.__contains__, order):
            raise self._undefined_error(net, order)
        return {net: self.drivers[net] for net in order}

    def _in_order(self, drivers: dict[int, Driver]) -> Logic | None:
        """The logic of these drivers as they come; None if a net is needed before it is driven."""
        functions = [function for _, function, _ in drivers.values() if function]
        check_limit(len(functions), MAX_NODES, "gates")
        gates = [net for net, (_, function, _) in drivers.items() if function]
        reads = [reads for reads, function, _ in drivers.values() if function]
        signal = np.full(len(self), -1)
        signal[self.inputs + gates] = np.arange(len(self.inputs) + len(gates))
        fanin_start = starts_of(np.fromiter(map(len, reads), np.int64))
        fanin = signal[np.fromiter(chain.from_iterable(reads), np.int64)]
        outputs = signal[self.outputs]
        if not within(fanin, len(self.inputs) + owners(fanin_start)) or (outputs < 0).any():
            return None
        words = [function.words for function in functions]
        return Logic(
            n_inputs=len(self.inputs),
            fanin_start=fanin_start,
            fanin=fanin,
            word_start=starts_of(np.fromiter(map(len, words), np.int64) // 8),
            words=np.frombuffer(b"".join(words), "<u8"),
            sparse=np.array([function.sparse for function in functions], bool),
            layer=np.zeros(len(gates), np.int32),
            layer_names=("logic",),
            outputs=outputs,
        )

    def _loop_error(self, net: int) -> Exception:
        name, line = self.names()[net], self.drivers[net][2]
        subject = quoted(name) if name else "this gate"
        return error_at(line, f"{subject} depends on itself; a circuit may have no loop")

    def _undefined_error(self, net: int, order: list[int]) -> Exception:
        name = quoted(self.names()[net])
        cure = "is neither an input nor driven by a gate; check its spelling"
        for reads, _, line in filter(None, map(self.drivers.get, order)):
            if net in reads:
                return error_at(line, f"{name} {cure}")
        return InputError(f"the output {name} {cure}")
