"""A Model whose table entries are real numbers, with the gradient of its loss by them."""

from collections.abc import Iterable
from copy import copy
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from lut2hw.bits import unpack
from lut2hw.errors import InputError, suggest
from lut2hw.learn.examples import encode_rows
from lut2hw.learn.gradient.loss import natural_temperature
from lut2hw.learn.gradient.network import relax_head, relax_logic, round_logic
from lut2hw.learn.gradient.options import Forward
from lut2hw.learn.gradient.passes import Scratch
from lut2hw.learn.gradient.sweep import DESCEND, GATHER, SCORE, sweep
from lut2hw.model import Bits, Head, Logic, Model
from lut2hw.model.arrays import within

# A soft table costs 2 to the power of the number of its pins that read other tables.
MAX_SOFT_PINS = 16

_NO_TARGETS, _NO_GRADIENT = np.empty((0, 1), np.int32), np.empty(0)


class RelaxedModel:
    """Differentiable logic: each entry of each table is a number from 0 to 1, at first its bit.

    The loss is the cross-entropy of the scores over `temperature`. `forward` is "soft", for the
    algebra of `passes`, or "hard". The layers and tables in `fixed` get no gradient. A sparse table
    has entries for its own addresses, and for those that the encoded rows `planes` reach.

    `targets` are class indices or, for a Bits head, a matrix of rows x output bits.
    """

    def __init__(
        self,
        model: Model,
        *,
        fixed: Iterable[str | int] = (),
        forward: Forward | None = "soft",
        temperature: float | None = None,
        planes: np.ndarray | None = None,
    ) -> None:
        if forward not in ("soft", "hard", None):
            raise InputError(f"unknown forward {forward!r}. {suggest(forward, ['soft', 'hard'])}")
        if temperature is not None and not 0 < temperature < np.inf:
            raise InputError(f"the temperature must be finite and above 0, not {temperature}")
        self.model = model
        self.temperature = temperature or _default_temperature(model.head)
        self.network = relax_logic(model.logic, ~_chosen(model.logic, fixed), planes)
        widest = int(np.diff(self.network.inner_start).max(initial=0))
        one_layer = not self.network.trained[self.network.inner_source].any()
        self.soft = forward == "soft" or (forward is None and one_layer and widest <= MAX_SOFT_PINS)
        if self.soft and widest > MAX_SOFT_PINS:
            raise InputError(
                f"a table reads {widest} other tables, past the soft pass's limit of "
                f"{MAX_SOFT_PINS}; set forward to hard"
            )
        self._scores = relax_head(model.head, model.logic, self.temperature)
        self._work = Scratch.of(self.network, model.logic.n_inputs, self.soft)

    @property
    def entries(self) -> np.ndarray:
        """The entries of all tables, one table after another. They may be written to."""
        return self.network.entries[:-1]

    def copy(self) -> "RelaxedModel":
        """Another with entries of its own, which another thread may train."""
        twin = copy(self)
        twin.network = self.network._replace(entries=self.network.entries.copy())
        twin._work = Scratch.of(twin.network, self.model.logic.n_inputs, self.soft)
        return twin

    def table(self, node: int) -> slice:
        """Where a table's entries lie in `entries` and in a gradient, in order of address."""
        if not 0 <= node < (count := self.model.logic.n_nodes):
            raise InputError(f"no table {node}; there are {count:,}, numbered from 0")
        return slice(*self.network.entry_start[node : node + 2].tolist())

    def scores(self, rows: Any) -> np.ndarray:
        """The relaxed scores (rows x classes) or, for a Bits head, the relaxed outputs."""
        scaled, _ = self._sweep(self._bits(rows), _NO_TARGETS, SCORE)
        head = self.model.head
        return scaled * self.temperature + (0.5 if isinstance(head, Bits) else head.bias.min())

    def loss_and_gradient(self, rows: Any, targets: ArrayLike) -> tuple[float, np.ndarray]:
        """The mean loss, and its derivative by each of `entries`."""
        bits, gradient = self._bits(rows), np.zeros(len(self.network.entries))
        wanted = self.checked_targets(targets, len(bits))
        _, loss = self._sweep(bits, wanted, GATHER, gradient=gradient)
        return loss / len(bits), gradient[:-1] / len(bits)

    def step(self, gradient: np.ndarray, rate: float) -> None:
        """Move the entries against a gradient, and clip them to [0, 1]."""
        moved = self.entries - rate * gradient
        if not np.isfinite(moved).all():
            raise InputError("the step is not finite; check the gradient and the rate")
        self.entries[:] = moved.clip(0, 1)

    def descend(self, bits: np.ndarray, targets: np.ndarray, rate: float) -> None:
        """A step for each row of encoded `bits` in turn; `targets` are from `checked_targets`."""
        self._sweep(bits, targets, DESCEND, rate=rate)

    def rounded(self) -> Model:
        """The Model in which each entry is 1 from 0.5 up. A WiSARD loses its counters."""
        return replace(self.model, logic=round_logic(self.network, self.model.logic), counters=None)

    def checked_targets(self, targets: ArrayLike, rows: int) -> np.ndarray:
        """The targets of that many rows as a matrix; refuses any that the model cannot give."""
        given, classes = np.asarray(targets), self.model.classes
        width, choices = (1, len(classes)) if classes else (self.model.output_bits, 2)
        fits = rows > 0 and given.shape in ((rows, width), (rows * width,)) and len(given) == rows
        if not (fits and given.dtype.kind in "biu" and within(given, choices)):
            raise InputError(
                f"expected {rows:,} rows of {width} whole numbers below {choices} as the targets: "
                "class indices, or output bits"
            )
        return np.array(given, np.int32, order="C").reshape(rows, width)

    def _bits(self, rows: Any) -> np.ndarray:
        table = self.model.encoder.match(rows)
        return np.ascontiguousarray(unpack(encode_rows(self.model.encoder, table), len(table)))

    def _sweep(
        self,
        bits: np.ndarray,
        targets: np.ndarray,
        action: int,
        rate: float = 0.0,
        gradient: np.ndarray = _NO_GRADIENT,
    ) -> tuple[np.ndarray, float]:
        parts = (self.network, self._scores, self._work)
        return sweep(*parts, bits, targets, self.soft, action, float(rate), gradient)


def _default_temperature(head: Head) -> float:
    """The natural one, but no less than one vote."""
    if isinstance(head, Bits):
        return 0.5
    return max(natural_temperature(head), float(np.abs(head.weight).max(initial=1)))


def _chosen(logic: Logic, names: Iterable[str | int]) -> np.ndarray:
    """For each table, whether its number or its layer's name is among `names`."""
    chosen = np.zeros(logic.n_nodes, bool)
    for name in map(str, [names] if isinstance(names, str) else names):
        if name in logic.layer_names:
            chosen |= logic.layer == logic.layer_names.index(name)
        elif not name.isdecimal():
            raise InputError(
                f"fixed: no layer is named {name!r}. {suggest(name, logic.layer_names)}"
            )
        elif int(name) >= logic.n_nodes:
            raise InputError(
                f"fixed: no table {name}; there are {logic.n_nodes:,}, numbered from 0"
            )
        else:
            chosen[int(name)] = True
    return chosen
