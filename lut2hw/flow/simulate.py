"""Chooses a simulator for a design, and runs a cocotb bench in it."""

import json
import os
import re
import sys
import warnings
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np
from cocotb_tools.config import base_cocotb_dir, libs_dir
from find_libpython import find_libpython

from lut2hw.errors import ToolError
from lut2hw.external import simulators
from lut2hw.external.process import cores, finish, started
from lut2hw.external.simulators import Simulator
from lut2hw.files import shipped, write_atomically
from lut2hw.flow import icarus, verilator
from lut2hw.flow.design import Design
from lut2hw.flow.quick_luts import as_index, with_quick_luts
from lut2hw.progress import task

# Rough costs in seconds, for each megabyte of Verilog. Only their ratios matter.
_CYCLE = {"icarus": 3e-3, "verilator": 3e-5}
_ICARUS_BUILD = 2.0
_VERILATOR_BUILD = 8.0
# And whatever the size.
_BENCH_CYCLE = 5e-5
_VERILATOR_START = 2.0
_VERILATOR_LIBRARY = 4.0
_WORTH_A_HINT = 60.0
_SHARE_SECONDS = 0.3
_PATIENCE = 60.0
_MISMATCHES_SHOWN = 10

_UNKNOWN_BITS = re.compile(rb"'[sS]?[bodhBODH]\s*[0-9a-fA-F_]*[xzXZ]|'[xzXZ]\b")
_COMMENTS = re.compile(rb'"[^"\n]*"|//[^\n]*|/\*.*?\*/', re.DOTALL)

Verdict = dict[str, Any]


@dataclass(frozen=True)
class Job:
    """A bench to run on a design. `codes` gives the rows, and may take a while.

    There are at least `fewest_rows`, and they take about `cycles`. `watched` is the path of an
    inner wire that the bench reads.
    """

    design: Design
    bench: str
    codes: Callable[[], np.ndarray]
    vector_text: Callable[[np.ndarray], str]
    fewest_rows: int
    cycles: int
    watched: str | None
    waves: Path | None

    @property
    def megabytes(self) -> float:
        """The size of the Verilog."""
        return sum(map(len, self.design.files.values())) / 1e6


def simulate(job: Job, sim: str | None) -> tuple[str, Verdict]:
    """Which simulators ran, and the bench's verdict (see `sim/checking.py`).

    Verilator has neither X nor Z. If the design may make one, Icarus has the last word.
    """
    simulator = simulators.require(sim) if sim else _quickest(job)
    if simulator.name == "icarus":
        return str(simulator), _run_icarus(simulator, job)
    build = verilator.Build(simulator, job.design, job.watched, waves=bool(job.waves))
    cached = build.is_cached
    with job.design.laid_out() as folder:
        verdict = _run_bench(simulator, build.command(folder), job, folder)
    if verdict["mismatches"] or not (build.undriven or _writes_unknowns(job.design)):
        return f"{simulator} (cached build)" if cached else str(simulator), verdict
    second = simulators.require("icarus")
    return f"{simulator}, then {second}", _run_icarus(second, job)


def _quickest(job: Job) -> Simulator:
    """The simulator at hand that should finish sooner; Icarus is installed if there is none."""
    in_icarus = job.megabytes * (_ICARUS_BUILD + _CYCLE["icarus"] * job.cycles / cores())
    in_verilator = _VERILATOR_START + job.megabytes * _VERILATOR_BUILD
    fast = simulators.find("verilator")
    if fast is None:
        if in_icarus > in_verilator + _WORTH_A_HINT:
            hint = "this would be far quicker in Verilator: run `lut2hw tools install verilator`"
            warnings.warn(hint, stacklevel=4)
        return simulators.require("icarus")
    build = verilator.Build(fast, job.design, job.watched, waves=bool(job.waves))
    if build.is_cached or in_verilator + _VERILATOR_LIBRARY * (not build.has_library) < in_icarus:
        return fast
    return simulators.find("icarus") or fast


def _writes_unknowns(design: Design) -> bool:
    """Whether the Verilog holds an X or Z literal. Yosys's netlists start flip-flops at X."""
    texts = (text.replace(b".INIT(1'hx)", b"") for text in design.files.values())
    suspect = (text for text in texts if _UNKNOWN_BITS.search(text))
    return any(_UNKNOWN_BITS.search(_COMMENTS.sub(b" ", text)) for text in suspect)


def _run_icarus(simulator: Simulator, job: Job) -> Verdict:
    """An index spreads X further than the design does, so an X is looked at again without."""
    for design in (with_quick_luts(job.design, as_index), job.design):
        with design.laid_out() as folder:
            with task("Compiling with Icarus"):
                command = icarus.build(simulator, design, folder, waves=bool(job.waves))
            verdict = _run_bench(simulator, command, job, folder)
        if not verdict["unknowns"]:
            break
    return verdict


def _run_bench(simulator: Simulator, command: list[str], job: Job, folder: Path) -> Verdict:
    """Share the rows among simulators, which start up while their vectors are being made.

    The folder is new, so a verdict in it can only be that of this run.
    """
    environment = _cocotb_environment(job) | {"PATH": simulator.search_path}
    patience = _PATIENCE * (1 + job.megabytes)
    shares = range(_count_shares(simulator, job))
    with ExitStack() as stack:
        children = [
            stack.enter_context(started(command, folder, environment | _files_of(share)))
            for share in shares
        ]
        codes = job.codes()
        parts = np.array_split(codes, len(shares))
        for share, part in zip(shares, parts, strict=True):
            (folder / _files_of(share)["LUT2HW_VECTORS"]).write_text(job.vector_text(part))
        advance = stack.enter_context(task(f"Simulating in {simulator}", len(codes)))

        def follow(output: str) -> None:
            advance(sum(map(int, re.findall(r"(\d+) more rows answered", output))))

        try:
            endings = finish(children, follow, patience)
        except TimeoutError:
            raise ToolError(
                f"{simulator} answered no row for {patience:.0f} s, and was stopped; look for a "
                "combinational loop in the Verilog"
            ) from None
    verdicts = []
    for share, (status, log) in zip(shares, endings, strict=True):
        path = folder / _files_of(share)["LUT2HW_VERDICT"]
        if not path.is_file():
            reasons = "\n".join(log.splitlines()[-15:])
            raise ToolError(
                f"{simulator} stopped before the bench did (status {status}):\n{reasons}"
            )
        verdicts.append(json.loads(path.read_text()))
    if job.waves:
        write_atomically(job.waves, (folder / "dump.vcd").read_bytes())
    return _merge(verdicts, list(map(len, parts)))


def _count_shares(simulator: Simulator, job: Job) -> int:
    cycle = _BENCH_CYCLE + job.megabytes * _CYCLE[simulator.name]
    worthwhile = int(job.cycles * cycle / _SHARE_SECONDS)
    return 1 if job.waves else max(1, min(cores(), job.fewest_rows, worthwhile))


def _files_of(share: int) -> dict[str, str]:
    return {
        "LUT2HW_VECTORS": f"vectors{share}.hex",
        "LUT2HW_VERDICT": f"verdict{share}.json",
        "COCOTB_RESULTS_FILE": f"results{share}.xml",
    }


def _merge(verdicts: list[Verdict], sizes: list[int]) -> Verdict:
    """The verdict on all rows, from those on runs of them of these sizes."""
    mismatches = []
    for verdict, first in zip(verdicts, accumulate(sizes, initial=0), strict=False):
        for found in verdict["mismatches"]:
            found["row"] = None if found["row"] is None else first + found["row"]
            if found not in mismatches:
                mismatches.append(found)
    return {
        "answered": sum(verdict["answered"] for verdict in verdicts),
        "scores_checked": all(verdict["scores_checked"] for verdict in verdicts),
        "unknowns": any("X" in found["actual"] for found in mismatches),
        "wrong_rows": sum(verdict["wrong_rows"] for verdict in verdicts),
        "mismatches": mismatches[:_MISMATCHES_SHOWN],
    }


def _cocotb_environment(job: Job) -> dict[str, str]:
    """What cocotb's makefiles would set. The user's own settings could skip tests or hide X."""
    libpython = os.environ.get("LIBPYTHON_LOC") or find_libpython()
    if not libpython:
        raise ToolError(
            f"cocotb needs the shared library of {sys.executable}, which was not found; install it "
            "(libpython3 on Debian), or name it in LIBPYTHON_LOC"
        )
    # Found by name, since importing cocotb here would cost as much as thousands of rows.
    entry = next(base_cocotb_dir.glob("simulator.*so"))
    kept = {k: v for k, v in os.environ.items() if not k.startswith(("COCOTB_", "GPI_", "PYGPI_"))}
    loader = "DYLD_LIBRARY_PATH" if sys.platform == "darwin" else "LD_LIBRARY_PATH"
    return kept | {
        loader: os.pathsep.join(filter(None, [str(libs_dir), kept.get(loader)])),
        "GPI_USERS": f"{libpython};{entry},initialize",
        "PYGPI_PYTHON_BIN": sys.executable,
        "PYTHONPATH": os.pathsep.join([str(shipped("sim")), str(base_cocotb_dir.parent)]),
        "COCOTB_TOPLEVEL": job.design.top,
        "COCOTB_TEST_MODULES": job.bench,
        "COCOTB_REWRITE_ASSERTION_FILES": "",
    }
