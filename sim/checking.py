"""What every bench shares: the vector file, the comparison of one answer, and the verdict.

The vector file is `vectors.hex` beside this module, or else the file that LUT2HW_VECTORS names.
Its first line is `//` and the bench's settings as JSON. Each other line is a row: `in_data`,
`out_data` and, if the design has that port, `out_scores`, in hexadecimal; then `//` and the score
of each class. So `$readmemh` reads it too.
"""

import gc
import json
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

_MISMATCHES_KEPT = 10
_PROGRESS_SECONDS = 0.2


class Row(NamedTuple):
    """One input and what the model makes of it."""

    in_data: int
    out_data: int
    out_scores: int | None
    scores: str


class BenchError(Exception):
    """The design differs from the model, or could not be checked. Unlike `assert`, -O keeps it."""


class Check:
    """The rows to drive, and the record of how the design answered them."""

    def __init__(self, path: Path) -> None:
        header, *lines = path.read_text().splitlines()
        self.settings: dict[str, Any] = json.loads(header.removeprefix("//"))
        self.rows = [_parse_row(line) for line in lines if line.strip()]
        if not self.rows or len(self.rows) != self.settings["rows"]:
            raise BenchError(f"{path} holds {len(self.rows)} of {self.settings['rows']} rows")
        self.answered: set[int] = set()
        self.mismatches: list[dict[str, Any]] = []
        self.wrong_rows: set[int] = set()
        self.scores_checked = False
        self._told, self._told_at = 0, time.monotonic()

    def mismatch(self, row: int | None, signal: str, expected: object, actual: object) -> None:
        """Record a wrong value. `row` indexes `rows`, and is None where no row was due."""
        if row is not None:
            self.wrong_rows.add(row)
        if len(self.mismatches) < _MISMATCHES_KEPT:
            in_data = None if row is None else f"{self.rows[row].in_data:x}"
            found = {"row": row, "signal": signal, "in_data": in_data}
            found |= {"expected": str(expected), "actual": str(actual)}
            if found not in self.mismatches:
                self.mismatches.append(found)

    def answer(self, row: int, out_data: str, out_scores: str | None = None) -> None:
        """Compare an answer with the model's. Give the bits as text, with any X or Z in them."""
        due = self.rows[row]
        if number(out_data) != due.out_data:
            self._wrong_bits(row, "out_data", due.out_data, out_data)
        if due.out_scores is not None:
            self.scores_checked = True
            if out_scores is None or number(out_scores) != due.out_scores:
                self._wrong_bits(row, "out_scores", due.out_scores, out_scores or "nothing")
        self.answered.add(row)
        if time.monotonic() > self._told_at + _PROGRESS_SECONDS:
            print(f"{len(self.answered) - self._told} more rows answered", flush=True)
            self._told, self._told_at = len(self.answered), time.monotonic()

    def _wrong_bits(self, row: int, signal: str, expected: int, actual: str) -> None:
        value = number(actual)
        if signal == "out_data" and self.rows[row].scores:
            self.mismatch(row, signal, expected, actual if value is None else value)
        else:
            self.mismatch(row, signal, f"{expected:0{len(actual)}b}", actual)

    def port(self, dut: Any, name: str, bits: int = 1) -> Any:
        """The design's port of this name, which must be this wide."""
        handle = find(dut, name)
        if handle is None or len(handle) != bits:
            actual = "no such port" if handle is None else f"{len(handle)} bits"
            self.mismatch(None, name, f"a port of {bits} bits", actual)
            raise BenchError(f"{name} should be a port of {bits} bits; found {actual}")
        return handle


class ScoreWire:
    """The wire in the core, if there is one, that has a row's scores `stage` cycles after it."""

    def __init__(self, dut: Any, check: Check) -> None:
        scores = check.settings["scores"] or {"wire": None, "stage": 0, "scale": 1, "classes": []}
        path = f"{check.settings['core']}.{scores['wire']}"
        self._wire = find(dut, path) if scores["wire"] else None
        self._check, self._scale, self.stage = check, scores["scale"], scores["stage"]
        self._fields = [(f["start"], (1 << f["bits"]) - 1, f["offset"]) for f in scores["classes"]]

    def compare(self, row: int | None) -> None:
        """Compare it with the model's scores for a row, less what all classes have in common."""
        if self._wire is None or row is None:
            return
        check, scale, bits = self._check, self._scale, str(self._wire.value)
        check.scores_checked = True
        expected = list(map(int, check.rows[row].scores.split()))
        if (wire := number(bits)) is None:
            check.mismatch(row, "scores", expected, bits)
            return
        errors = [
            scale * (wire >> start & mask) + offset - score
            for (start, mask, offset), score in zip(self._fields, expected, strict=True)
        ]
        if len(set(errors)) > 1:
            common = max(errors, key=errors.count)
            actual = [score + error - common for score, error in zip(expected, errors, strict=True)]
            check.mismatch(row, "scores", expected, actual)


@contextmanager
def checking() -> Iterator[Check]:
    """Run a bench inside this. It fails unless every row was answered, and answered rightly.

    The verdict is also written, as JSON, to the file that LUT2HW_VERDICT names. Whoever asks for
    one may still be writing the vectors, and ends the standard input once they are there.
    """
    gc.freeze()  # What cocotb has imported need not be scanned for cycles again and again.
    if os.environ.get("LUT2HW_VERDICT"):
        os.read(0, 1)
    check = Check(Path(os.environ.get("LUT2HW_VECTORS") or Path(__file__).with_name("vectors.hex")))
    try:
        yield check
    except Exception as error:
        if not check.mismatches:
            check.mismatch(None, "the bench", "to finish", f"{type(error).__name__}: {error}")
        _write_verdict(check)
        raise
    if not check.mismatches and len(check.answered) != len(check.rows):
        missing = min(set(range(len(check.rows))) - check.answered)
        check.mismatch(missing, "out_data", check.rows[missing].out_data, "no answer")
    _write_verdict(check)
    if check.mismatches:
        lines = map(_describe, check.mismatches)
        raise BenchError("\n".join(["the design differs from the model", *lines]))


def find(dut: Any, path: str) -> Any:
    """The handle at a dotted path, or None."""
    for name in filter(None, path.split(".")):
        try:
            dut = dut[name]
        except KeyError:
            return None
    return dut


def number(bits: str) -> int | None:
    """The value of bits as a simulator prints them, or None if any is X or Z."""
    return int(bits, 2) if bits.isdigit() else None


def _parse_row(line: str) -> Row:
    words, _, scores = line.partition("//")
    in_data, out_data, *rest = words.split()
    out_scores = int(rest[0], 16) if rest else None
    return Row(int(in_data, 16), int(out_data, 16), out_scores, scores.strip())


def _describe(found: dict[str, Any]) -> str:
    place = "with no row due" if found["row"] is None else f"row {found['row'] + 1}"
    return f"{place}: {found['signal']} is {found['actual']}, expected {found['expected']}"


def _write_verdict(check: Check) -> None:
    if path := os.environ.get("LUT2HW_VERDICT"):
        verdict = {
            "answered": len(check.answered),
            "scores_checked": check.scores_checked,
            "wrong_rows": len(check.wrong_rows),
            "mismatches": check.mismatches,
        }
        Path(path).write_text(json.dumps(verdict))
