"""The classifier that everything else must equal."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from lut2hw.bits import first_highest, map_slices, unpack
from lut2hw.errors import InputError
from lut2hw.files import PathLike
from lut2hw.model import storage
from lut2hw.model.arrays import require, within
from lut2hw.model.encoder import Encoder
from lut2hw.model.head import Bits, Head, Label, Vote, as_labels
from lut2hw.model.logic import Logic
from lut2hw.model.wisard import Counters

# Rows are taken in batches, so that memory is bounded and each batch stays in the cache.
_BATCH_ROWS = 8192
_ROWS_A_THREAD = 512
_BATCH_CELLS = 1 << 23


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """An Encoder, a Logic and a Head. Immutable; derive one with `dataclasses.replace`.

    `positive` lists the original labels that count as 1, if the task was made binary. `counters`
    is kept by a WiSARD. `origin` holds JSON values that say how the model was made, and takes no
    part in prediction or in the hash.
    """

    encoder: Encoder
    logic: Logic
    head: Head
    positive: tuple[Label, ...] | None = None
    counters: Counters | None = None
    origin: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        outputs = len(self.logic.outputs)
        require(self.logic.n_inputs == self.encoder.n_bits, "the logic does not fit the encoder")
        if isinstance(self.head, Vote):
            require(within(self.head.output, outputs), "a vote reads an output that is not there")
        else:
            require(outputs > 0, "the circuit has no outputs")
            require(len(self.head.names or range(outputs)) == outputs, "each output needs a name")
        if self.counters is not None:
            classes = len(self.classes or ())
            require(within(self.counters.ram_class, classes), "a RAM belongs to no class")
            require(within(self.counters.fanin, self.encoder.n_bits), "a RAM reads no encoded bit")
        if self.positive is not None:
            object.__setattr__(self, "positive", as_labels(self.positive))

    @classmethod
    def of_counters(
        cls, encoder: Encoder, counters: Counters, classes: Sequence[Label], **rest: Any
    ) -> "Model":
        """The WiSARD that has these counters."""
        head = Vote.of_groups(classes, counters.ram_class)
        return cls(encoder, counters.logic(encoder.n_bits), head, counters=counters, **rest)

    @classmethod
    def load(cls, path: PathLike) -> "Model":
        """Read a `.lut2hw` file."""
        return storage.load(path, cls)

    def save(self, path: PathLike) -> None:
        """Write a `.lut2hw` file, atomically. Equal models give equal bytes."""
        storage.save(self, path)

    def to_bytes(self) -> bytes:
        """The content of the file that `save` writes."""
        return storage.to_bytes(self)

    @cached_property
    def hash(self) -> str:
        """SHA-256, in hexadecimal, of everything but `origin`."""
        return storage.digest(self)

    @property
    def classes(self) -> tuple[Label, ...] | None:
        """The label of each class index; None for a Bits head."""
        return self.head.classes if isinstance(self.head, Vote) else None

    @property
    def output_bits(self) -> int:
        """The width of `out_data`."""
        return self.head.index_bits if isinstance(self.head, Vote) else len(self.logic.outputs)

    @property
    def bleaches_row_by_row(self) -> bool:
        """Whether predictions come from the counters, so that the logic alone is not the model."""
        return self.counters is not None and self.counters.bleach is None

    def require_fixed_logic(self) -> None:
        """Refuse to make a circuit of a model that its logic does not describe."""
        if self.bleaches_row_by_row:
            raise InputError(
                "this WiSARD bleaches row by row, which fixed tables cannot do. Choose a level "
                "with `lut2hw import MODEL -o FIXED --bleach LEVEL --data DATA`, which reports "
                "how many predictions change. For hardware, `--fold N` keeps the counters instead"
            )

    def predict(self, rows: Any) -> np.ndarray:
        """The label of each row or, for a Bits head, a matrix of its output bits."""
        return self._in_batches(self._labels, rows, quantised=False)

    def scores(self, rows: Any) -> np.ndarray:
        """The score of each class (rows x classes)."""
        return self._in_batches(self._scores, rows, quantised=False)

    def answers_for_codes(self, codes: np.ndarray) -> np.ndarray:
        """What the hardware answers: class indices or, for a Bits head, the output bits."""
        return self._in_batches(self.answers_for_planes, codes, quantised=True)

    def scores_for_codes(self, codes: np.ndarray) -> np.ndarray:
        """As `scores`, for rows that are already quantised."""
        return self._in_batches(self._scores, codes, quantised=True)

    def __repr__(self) -> str:
        ending = f"{len(self.classes)} classes" if self.classes else f"{self.output_bits} outputs"
        return (
            f"<Model: {len(self.encoder.features)} features, {self.logic.n_nodes} tables, {ending}>"
        )

    def _repr_html_(self) -> str:
        # A notebook asks the object itself, so this one import points upwards.
        from lut2hw.report.html import model_html
        from lut2hw.workflow.describe import describe

        return model_html(describe(self), self)

    def _labels(self, planes: np.ndarray, rows: int) -> np.ndarray:
        answers = self.answers_for_planes(planes, rows)
        return self.head.labels[answers] if isinstance(self.head, Vote) else answers

    def answers_for_planes(self, planes: np.ndarray, rows: int) -> np.ndarray:
        """As `answers_for_codes`, for that many rows that are already encoded."""
        if isinstance(self.head, Bits):
            return unpack(self.logic.evaluate(planes), rows)
        return first_highest(self._scores(planes, rows))

    def _scores(self, planes: np.ndarray, rows: int) -> np.ndarray:
        if isinstance(self.head, Bits):
            raise InputError("this model gives output bits, not scores")
        if self.counters is not None and self.bleaches_row_by_row:
            return self.counters.scores_row_by_row(planes, rows, len(self.head.classes))
        return self.head.scores(self.logic.evaluate(planes), rows)

    def _in_batches(
        self, compute: Callable[[np.ndarray, int], np.ndarray], rows: Any, *, quantised: bool
    ) -> np.ndarray:
        table = self.encoder.match(rows)

        def batch(part: slice) -> np.ndarray:
            if quantised:
                planes = self.encoder.encode(rows[part])
            else:
                planes = self.encoder.encode_rows(table.rows(part))
            return compute(planes, part.stop - part.start)

        widest = max(table.width, len(self.logic.outputs) // 8, len(self.classes or ()), 1)
        size = max(64, min(_BATCH_ROWS, _BATCH_CELLS // widest))
        if len(table) <= min(size, _ROWS_A_THREAD):
            return batch(slice(0, len(table)))
        # Joining the batches at the end would hold every answer twice.
        first = batch(slice(0, 1))
        results = np.empty((len(table), *first.shape[1:]), first.dtype, order="F")

        def fill(part: slice) -> None:
            results[part] = batch(part)

        map_slices(fill, len(table), largest=size, multiple=_ROWS_A_THREAD)
        return results
