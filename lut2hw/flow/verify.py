"""Checks the Verilog of a compiled project against its model, by simulation."""

import os
import time
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from lut2hw.data import Dataset, load_dataset
from lut2hw.errors import InputError
from lut2hw.files import PathLike, naming
from lut2hw.flow.design import Design
from lut2hw.flow.project import Project
from lut2hw.flow.reports import save_report
from lut2hw.flow.simulate import Job, simulate
from lut2hw.flow.stimulus import RANDOM_ROWS, count_ties, fewest_generated, stimulus
from lut2hw.flow.vectors import vector_text
from lut2hw.limits import check_limit
from lut2hw.model import Model

MAX_RANDOM_ROWS = 1_000_000


@dataclass(frozen=True)
class Mismatch:
    """A wrong value. `row` counts from 1, the user's rows first; it is None where none was due.

    `kind` says where the row came from, and `in_data` gives it in hexadecimal.
    """

    row: int | None
    kind: str | None
    signal: str
    expected: str
    actual: str
    in_data: str | None

    def __str__(self) -> str:
        place = "with no row due" if self.row is None else f"row {self.row} ({self.kind})"
        return f"{place}: {self.signal} is {self.actual}, expected {self.expected}"


@dataclass(frozen=True)
class Verification:
    """What `verify` found. It is true only if it `passed`.

    `kinds` counts the rows by where they came from, and `ties` those generated ones in which two
    classes share the highest score. `mismatches` holds the first few, and `wrong_rows` counts the
    rows that had any. `netlist` is the family that the design was synthesised for first, if any.
    """

    passed: bool
    rows: int
    kinds: dict[str, int]
    ties: int
    latency: int
    scores_checked: bool
    wrong_rows: int
    mismatches: tuple[Mismatch, ...]
    simulator: str
    netlist: str | None
    waves: str | None
    model_hash: str
    rtl_hash: str
    seconds: float

    def __bool__(self) -> bool:
        return self.passed

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(self.summary())

    def summary(self) -> str:
        """The result in words: what was checked, or what was wrong and how to look into it."""
        subject = f"the {self.netlist} netlist" if self.netlist else "the RTL"
        kinds = ", ".join(f"{count:,} {kind}" for kind, count in self.kinds.items())
        rows = f"{self.rows:,} row{'s' * (self.rows != 1)} ({kinds}) in {self.simulator}"
        if self.passed:
            checked = "answers, scores" if self.scores_checked else "answers"
            lines = [
                f"Passed: {subject} equals the model on {rows}",
                f"Checked: {checked} and a latency of {self.latency}"
                + (f"; {self.ties:,} of the generated rows are ties" if self.ties else ""),
            ]
        else:
            wrong = f"on {self.wrong_rows:,} of" if self.wrong_rows else "while simulating"
            lines = [f"FAILED: {subject} differs from the model {wrong} {rows}"]
            lines += [f"  {mismatch}" for mismatch in self.mismatches]
            if not self.waves:
                row = next((mismatch.row for mismatch in self.mismatches if mismatch.row), 1)
                lines.append(f"For a waveform, run again with: --row {row} --waves row{row}.vcd")
        return "\n".join([*lines, *([f"Waveform: {self.waves}"] if self.waves else [])])


def verify(
    project: Project | PathLike,
    rows: Any = None,
    *,
    sim: str | None = None,
    netlist: bool = False,
    family: str | None = None,
    random_rows: int = RANDOM_ROWS,
    seed: int = 0,
    row: int | None = None,
    waves: PathLike | None = None,
) -> Verification:
    """Simulate the Verilog on disk, and compare its answers, scores and latency with the model.

    It gets `rows`: raw features, a Dataset, or the test split of a data file or a named set. Then
    come rows generated from `seed`: `random_rows` random ones, threshold edges and ties. `sim` is
    "icarus" or "verilator"; by default, whichever will finish sooner. With `netlist`, what Yosys
    makes of the design for `family` is simulated instead. `row` picks one row by its number,
    counting from 1, and `waves` names a VCD file to write. A run of all rows is saved as
    `reports/verify.json`.
    """
    start = time.perf_counter()
    _check_options(netlist, family, waves)
    check_generation(random_rows, seed)
    project = Project.open(project)
    model, manifest, rtl = project.model, project.manifest, Design.of(project)
    given = given_rows(model, rows)

    @cache
    def gather() -> dict[str, np.ndarray]:
        kinds = given | stimulus(model, random_rows, seed)
        return kinds if row is None else _only_row(kinds, row)

    fewest = sum(map(len, given.values())) + fewest_generated(model, random_rows)
    if row is not None:
        fewest = sum(map(len, gather().values()))
    design = rtl
    if netlist:
        from lut2hw.flow.synth import synthesized_design

        design = synthesized_design(rtl, family)
    job = Job(
        design=design,
        bench=manifest.bench,
        codes=lambda: np.concatenate(list(gather().values())),
        vector_text=partial(vector_text, model, manifest=manifest, score_wire=not netlist),
        fewest_rows=fewest,
        cycles=fewest * manifest.cycles_per_row,
        watched=manifest.scores.wire if manifest.scores and not netlist else None,
        waves=None if waves is None else Path(waves),
    )
    simulator, verdict = simulate(job, sim)
    kinds = gather()
    total = sum(map(len, kinds.values()))
    result = Verification(
        passed=not verdict["mismatches"] and verdict["answered"] == total,
        rows=total,
        kinds={kind: len(part) for kind, part in kinds.items()},
        ties=sum(count_ties(model, part) for kind, part in kinds.items() if kind != "data"),
        latency=manifest.stream.latency if manifest.stream else manifest.latency,
        scores_checked=verdict["scores_checked"],
        wrong_rows=verdict["wrong_rows"],
        mismatches=tuple(_mismatch(found, kinds, row or 1) for found in verdict["mismatches"]),
        simulator=simulator,
        netlist=design.target if netlist else None,
        waves=None if waves is None else str(waves),
        model_hash=model.hash,
        rtl_hash=rtl.hash,
        seconds=round(time.perf_counter() - start, 2),
    )
    if row is None:
        save_report(project, "verify-netlist" if netlist else "verify", result)
    return result


def check_generation(random_rows: int, seed: int) -> None:
    """Refuse settings from which no rows can be generated."""
    if random_rows < 1:
        raise InputError(f"random_rows is {random_rows}; ask for at least 1")
    check_limit(random_rows, MAX_RANDOM_ROWS, "random rows")
    if seed < 0:
        raise InputError(f"the seed is {seed}; choose one of 0 or more")


def given_rows(model: Model, rows: Any) -> dict[str, np.ndarray]:
    """The codes of the user's rows, if there are any, as the kind "data"."""
    if rows is None:
        return {}
    if isinstance(rows, str | os.PathLike | Dataset):
        dataset = load_dataset(rows, split="test", model=model)
        with naming(dataset.source):
            return given_rows(model, dataset.features)
    if not len(codes := model.encoder.quantise(rows)):
        raise InputError("the data has no rows, so it would check nothing; give some, or no data")
    return {"data": codes}


def _check_options(netlist: bool, family: str | None, waves: PathLike | None) -> None:
    if family is not None and not netlist:
        raise InputError("a family applies only to a netlist; add --netlist, or leave it out")
    if waves is not None and Path(waves).suffix.lower() != ".vcd":
        raise InputError(f"{waves}: a waveform is written as VCD; end its name in .vcd")


def _locate(kinds: dict[str, np.ndarray], index: int) -> tuple[str, int]:
    """The kind of the row at an index among all, and its index among that kind."""
    ends = np.cumsum([len(codes) for codes in kinds.values()])
    place = int(np.searchsorted(ends, index, "right"))
    return list(kinds)[place], index - (int(ends[place - 1]) if place else 0)


def _only_row(kinds: dict[str, np.ndarray], row: int) -> dict[str, np.ndarray]:
    total = sum(map(len, kinds.values()))
    if not 1 <= row <= total:
        raise InputError(
            f"there is no row {row}, only 1 to {total}; give the same data and options as in the "
            "run that named it"
        )
    kind, index = _locate(kinds, row - 1)
    return {kind: kinds[kind][index : index + 1]}


def _mismatch(found: dict[str, Any], kinds: dict[str, np.ndarray], first_row: int) -> Mismatch:
    if (index := found["row"]) is None:
        return Mismatch(**found, kind=None)
    return Mismatch(**found | {"row": first_row + index}, kind=_locate(kinds, index)[0])
