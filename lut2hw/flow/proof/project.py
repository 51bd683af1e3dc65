"""The proof of a whole project, and its report."""

import shlex
import time
from dataclasses import dataclass
from typing import Any

import numpy as np

from lut2hw.files import PathLike
from lut2hw.flow.project import MODEL_FILE, Project
from lut2hw.flow.proof.classifier import prove_classifier
from lut2hw.flow.proof.design import Design
from lut2hw.flow.proof.evidence import as_csv, as_data
from lut2hw.flow.proof.reading import read_design, reads_as
from lut2hw.flow.proof.solver import TIMEOUT, Solver, solving
from lut2hw.flow.proof.sources import View, views
from lut2hw.flow.proof.stream import prove_wrapper
from lut2hw.flow.proof.verdict import Different, Undecided, Verdict, with_cure
from lut2hw.memory import without_collections
from lut2hw.progress import task

COUNTEREXAMPLE_FILE = "counterexample.csv"
_FOLDED = (
    "the proof does not cover folded designs, so nothing was proved. `lut2hw verify` simulates "
    "this one; compile without --fold for a design that can be proved"
)


@dataclass(frozen=True)
class Proof:
    """`reason` says what was proved, what differs, or what stood in the way.

    With "different", `in_data` holds the port's value, in hexadecimal, in each cycle of the run
    that shows it, and `counterexample` names a data file of those rows where one can hold them.
    """

    verdict: Verdict
    reason: str
    seconds: float
    in_data: tuple[str, ...] = ()
    counterexample: str | None = None

    def __bool__(self) -> bool:
        return self.verdict == "proved"

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(self.summary())

    def summary(self) -> str:
        """The text that the command prints."""
        return f"{self.verdict}: {self.reason}"


def prove(project: Project | PathLike, *, timeout: float = TIMEOUT) -> Proof:
    """Prove the files in `rtl/`, as they are now, within about `timeout` seconds."""
    project, started = Project.open(project), time.monotonic()
    if project.manifest.fold:
        return Proof("undecided", _FOLDED, time.monotonic() - started)
    project.model.require_fixed_logic()
    try:
        with solving(timeout) as solver, task("Proving"), without_collections():
            readings = views(project.sources)
            design = _prove_view(project, next(readings), solver)
            for view in readings:
                if not reads_as(design, view, project.manifest.target, solver):
                    _prove_view(project, view, solver)
    except Different as fault:
        return _report(project, fault, time.monotonic() - started)
    except Undecided as obstacle:
        return Proof("undecided", with_cure(obstacle, timeout), time.monotonic() - started)
    return Proof("proved", _claim(project), time.monotonic() - started)


def _prove_view(project: Project, view: View, solver: Solver) -> Design:
    manifest = project.manifest
    if manifest.core and not manifest.stream:
        raise Undecided("the manifest puts the classifier inside a top module that is no stream")
    try:
        design = read_design(view, manifest.top, manifest.target, solver)
        prove_classifier(design, project.model, manifest, solver)
        if manifest.stream:
            prove_wrapper(project, design, solver)
    except (Different, Undecided) as finding:
        if not view.switches:
            raise
        if isinstance(finding, Different) and view.is_synthesis:
            where = "as synthesis reads the Verilog (`verify --netlist` simulates that)"
            raise Different(f"{where}, {finding}", finding.rows) from None
        raise Undecided(f"with {' and '.join(view.switches)} in force, {finding}") from None
    return design


def _claim(project: Project) -> str:
    manifest = project.manifest
    claim = f"{manifest.top} equals the model for all 2^{manifest.input_bits} inputs"
    if manifest.latency:
        claim += f", with latency {manifest.latency}, valid and reset"
    if manifest.out_scores:
        claim += ", scores included"
    if manifest.stream:
        claim += "; its stream wrapper loses, repeats and reorders no row"
    return claim


def _report(project: Project, fault: Different, seconds: float) -> Proof:
    if fault.rows is None:
        return Proof("different", str(fault), seconds)
    encoder = project.model.encoder
    octets = np.packbits(fault.rows, axis=1, bitorder="little")
    in_data = tuple(f"{int.from_bytes(row.tobytes(), 'little'):x}" for row in octets)
    codes = encoder.codes_of_port(fault.rows)
    if len(codes) == 1 and not np.array_equal(as_data(encoder, codes), codes):
        reason = (
            f"{fault}, for in_data = 'h{in_data[0]}. No data file gives that pattern: it holds a "
            "NaN, a code past the categories, or more digits than a float has"
        )
        return Proof("different", reason, seconds, in_data)
    path = project.write_report(COUNTEREXAMPLE_FILE, as_csv(encoder, codes))
    folder, model, data = (
        shlex.quote(str(p)) for p in (project.folder, project.folder / MODEL_FILE, path)
    )
    reason = (
        f"{fault}. The input is in {path}; to see it, run\n"
        f"  lut2hw predict {model} {data}\n"
        f"  lut2hw verify {folder} --data {data}"
    )
    return Proof("different", reason, seconds, in_data, str(path))
