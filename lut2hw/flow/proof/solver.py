"""Answers questions about a Graph, by trying every input where that is cheap, and else by ABC."""

import re
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from lut2hw.bits import pack, unpack
from lut2hw.errors import ToolError
from lut2hw.external.process import reasons_in
from lut2hw.external.yosys import run_abc
from lut2hw.flow.proof import truth
from lut2hw.flow.proof.graph import FALSE, Graph
from lut2hw.flow.proof.verdict import OutOfTime
from lut2hw.formats.aiger import to_aiger
from lut2hw.model import Logic
from lut2hw.model.arrays import require

TIMEOUT = 600.0
_MAX_TIMEOUT = 1_000_000
# Tables times rows: about a second of simulation.
_EXHAUSTIVE_WORK = 1 << 33
_BLOCK_BITS = 18
# Most pairs merge at once, and what is left of the question is then much smaller.
_SWEEPS = [f"&fraig -x -C {conflicts}" for conflicts in (100, 1000, 10_000)]


@dataclass(frozen=True)
class Solver:
    """`folder` is for scratch files. Past `deadline`, on the monotonic clock, all calls raise."""

    folder: Path
    deadline: float

    def remaining(self) -> float:
        """The seconds left, of which there are some."""
        if (seconds := self.deadline - time.monotonic()) <= 0:
            raise OutOfTime("time ran out")
        return seconds

    def share(self, part: float) -> "Solver":
        """A solver that has this part of the time that is left."""
        return replace(self, deadline=time.monotonic() + part * self.remaining())

    def abc(self, commands: list[str]) -> str:
        """Run ABC in the scratch folder, and give its log."""
        try:
            return run_abc(commands, self.folder, self.remaining())
        except subprocess.TimeoutExpired:
            raise OutOfTime("time ran out") from None

    def equals(self, graph: Graph, literals: Sequence[int]) -> dict[int, int]:
        """For each node among `literals` that proves equal to an earlier one, or to a constant,
        that literal. Pairs that are hard to tell apart are left apart."""
        distinct = [FALSE, *dict.fromkeys(literal & ~1 for literal in literals if literal > 1)]
        if len(distinct) == 1:
            return {}
        swept = self.folder / "swept.aig"
        swept.unlink(missing_ok=True)
        self._write(graph.logic(distinct, graph.support(distinct)))
        log = self.abc(["&r question.aig", *_SWEEPS, f"&w {swept.name}"])
        if not swept.is_file():
            raise abc_failure(log)
        outputs = map(int, swept.read_bytes().split(b"\n", len(distinct) + 1)[1:-1])
        first: dict[int, int] = {}
        equal = {}
        for literal, output in zip(distinct, outputs, strict=True):
            same = first.setdefault(output >> 1, literal ^ (output & 1)) ^ (output & 1)
            if same != literal:
                equal[literal >> 1] = same
        return equal

    def satisfy(self, graph: Graph, literal: int) -> dict[int, int] | None:
        """Values of the inputs that it reads, by their literals, that make `literal` 1.

        None is a proof that there are none.
        """
        if literal == FALSE:
            return None
        inputs = graph.support([literal])
        logic = graph.logic([literal], inputs)
        cheap = len(logic.fanin) << len(inputs) <= _EXHAUSTIVE_WORK
        values = self._try_all(logic) if cheap else self._ask_abc(logic)
        return None if values is None else dict(zip(inputs, values.tolist(), strict=True))

    def _try_all(self, logic: Logic) -> np.ndarray | None:
        for planes in every_input(logic.n_inputs):
            self.remaining()
            if len(words := np.flatnonzero(hits := logic.evaluate(planes)[0])):
                row = unpack(hits[None, words[:1]], 64).argmax()
                return unpack(planes[:, words[:1]], 64)[row]
        return None

    def _ask_abc(self, logic: Logic) -> np.ndarray | None:
        self._write(logic)
        log = self.abc(["&r question.aig", *_SWEEPS, "&put", "iprove", "write_cex values.txt"])
        if re.search(r"^UNSATISFIABLE", log, re.MULTILINE):
            return None
        if re.search(r"^UNDECIDED", log, re.MULTILINE):
            raise OutOfTime("the SAT solver gave up")
        values = self.read_values(logic.n_inputs, log)
        if not logic.evaluate(pack(values[None]))[0, 0] & 1:
            raise abc_failure(log)
        return values

    def read_values(self, count: int, log: str) -> np.ndarray:
        """The last `count` bits of the counter-example that ABC wrote to `values.txt`."""
        path = self.folder / "values.txt"
        digits = re.sub(rb"#.*|\s", b"", path.read_bytes()) if path.is_file() else b""
        path.unlink(missing_ok=True)
        if len(digits) < count:
            raise abc_failure(log)
        return np.frombuffer(digits[len(digits) - count :], np.uint8) & 1

    def _write(self, logic: Logic) -> None:
        (self.folder / "question.aig").write_bytes(to_aiger(logic))


@contextmanager
def solving(timeout: float) -> Iterator[Solver]:
    """A solver that has `timeout` seconds, and a scratch folder for as long as it is used."""
    require(
        0 < timeout <= _MAX_TIMEOUT, f"the timeout must be above 0 and at most {_MAX_TIMEOUT} s"
    )
    with TemporaryDirectory(prefix="lut2hw-") as folder:
        yield Solver(Path(folder), time.monotonic() + timeout)


def every_input(count: int) -> Iterator[np.ndarray]:
    """Blocks of planes that hold every pattern of `count` bits."""
    low = max(6, min(count, _BLOCK_BITS))
    tables = b"".join(table.to_bytes(1 << low - 3, "little") for table in truth.variables(low))
    planes = np.zeros((max(count, low), 1 << low - 6), np.uint64)
    planes[:low] = np.frombuffer(tables, np.uint64).reshape(low, -1)
    for block in range(1 << len(planes) - low):
        planes[low:] = -(block >> np.arange(len(planes) - low)[:, None] & 1)
        yield planes[:count]


def abc_failure(log: str) -> ToolError:
    """The error for a run of ABC that gave no usable answer."""
    return ToolError(f"ABC gave no answer:\n{reasons_in(log)}")
