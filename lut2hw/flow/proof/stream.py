"""Proves a stream wrapper equal, for all time, to `hdl_templates/stream_spec.v.jinja`.

The core is cut out, and answers anything: it has a proof of its own. The wrapper that lut2hw wrote
takes one step of induction, with its registers matched by name to the specification's. Names can
only make that step fail, and then ABC looks for a fault or a proof with no help from them.
"""

import re
import subprocess

from lut2hw.errors import ToolError
from lut2hw.external.yosys import FLATTEN, run_yosys
from lut2hw.flow.manifest import Manifest, Stream
from lut2hw.flow.project import Project
from lut2hw.flow.proof.design import Design
from lut2hw.flow.proof.solver import Solver, abc_failure
from lut2hw.flow.proof.verdict import Different, OutOfTime, Undecided
from lut2hw.templates import render

# What each bit of the specification's `wrong` stands for.
_FAULTS = (
    "s_axis_tready is wrong",
    "m_axis_tvalid is wrong, so an answer is lost, repeated, early or late",
    "m_axis_tdata is not the oldest answer",
    "m_axis_tlast is not that of the answer's row",
    "short_row is wrong",
    "the core gets other bits than the row's",
    "the core's clock, reset or in_valid is wrong",
)
_FAULT_FOUND = re.compile(r"Output (\d+) .*asserted in frame (\d+)")


def prove_wrapper(project: Project, design: Design, solver: Solver) -> None:
    """Returns if the wrapper is proved, and else raises `Different` or `Undecided`."""
    manifest, stream = project.manifest, project.manifest.stream
    if stream is None or not _fits_core(stream, manifest):
        raise Undecided("the manifest's stream does not fit its core; compile the model again")
    try:
        run_yosys(_cut_out_core(manifest, design), solver.folder, solver.remaining())
        if _holds_by_induction(manifest, solver):
            return
        _write_miter(manifest, solver, induction=False)
    except subprocess.TimeoutExpired:
        raise OutOfTime("time ran out while Yosys read the stream wrapper") from None
    except ToolError as error:
        raise Undecided(
            "the stream wrapper must keep its ports and its core, drive each wire once, use no "
            "variable index or division, and hold its state in flip-flops on the rising edge of "
            f"clk. {error}"
        ) from None
    _search(stream, solver)


def _fits_core(stream: Stream, manifest: Manifest) -> bool:
    """The specification takes the core's scores to lie side by side, and to be of one width."""
    fields = manifest.scores.classes if manifest.scores and manifest.out_scores else ()
    return (
        stream.beats == -(-manifest.input_bits // stream.bus_width)
        and stream.latency == manifest.latency + 1
        and [(f.bits, f.offset) for f in stream.scores or ()]
        == [(f.bits, f.offset) for f in fields]
        and all((f.start, f.bits) == (i * f.bits, fields[0].bits) for i, f in enumerate(fields))
    )


def _cut_out_core(manifest: Manifest, design: Design) -> list[str]:
    top, core = manifest.top, design.modules[design.module_at(design.top, manifest.core)]
    # Only the core's ports matter here, and Yosys would take long over what lies inside it.
    inside = {part.module for part in core.instances if re.fullmatch(r"\w+", part.module)}
    return [
        *design.read_commands,
        *(f"delete $abstract\\{name}" for name in sorted(inside)),
        f"hierarchy -top {top}",
        f"proc -noopt -norom -ifx {top}",
        f"expose -evert {top}/c:{manifest.core}",
        f"hierarchy -check -top {top}",
        "proc -noopt -norom -ifx",
        *FLATTEN,
        # Buffers keep a register apart from its aliases, and two drivers of a wire from each other.
        "insbuf",
        "check -assert",
        "write_rtlil wrapper.il",
        # An AIG has one implicit clock, so every other kind of state is refused here.
        "opt_clean",
        "select -assert-none t:$*ff* t:$*latch* t:$sr %u %u t:$dff %d",
        "select -assert-none t:$dff r:CLK_POLARITY<1 %i",
        "select -assert-none t:$dff i:clk %co1:+[CLK] %d",
        # These can give an X, for which Yosys would choose a value when it makes gates of them.
        "select -assert-none t:$shiftx t:$div* t:$mod* t:$pow",
    ]


def _write_miter(manifest: Manifest, solver: Solver, *, induction: bool) -> None:
    specification = render("stream_spec.v", manifest=manifest, induction=induction)
    (solver.folder / "specification.sv").write_text(specification)
    commands = [
        "read_rtlil wrapper.il",
        *(["expose -evert-dff"] if induction else []),
        "read_verilog -sv specification.sv",
        "logger -werror Resizing.cell.port",
        "hierarchy -check -top lut2hw$specification",
        "proc -noopt",
        "flatten",
        # With no flip-flops, the step starts from any state at all.
        *(["delete t:$dff"] if induction else []),
        "setundef -undriven -anyseq",
        "techmap",
        "setundef -anyseq",
        "aigmap",
        "opt_clean",
        "write_aiger -zinit stream.aig",
    ]
    run_yosys(commands, solver.folder, solver.remaining())


def _holds_by_induction(manifest: Manifest, solver: Solver) -> bool:
    try:
        _write_miter(manifest, solver, induction=True)
    except ToolError:  # A register has another name or width now.
        return False
    log = solver.abc(["read stream.aig", "orpos", "&get", "&fraig -x", "&put", "iprove"])
    return re.search(r"^UNSATISFIABLE", log, re.MULTILINE) is not None


def _search(stream: Stream, solver: Solver) -> None:
    """Random runs find most faults, however deep. `pdr` finds the rest, or a proof.

    It gives no verdict once `scorr` has left no register, and then `dprove` does.
    """
    cycles = 4 * ((stream.depth + 2) * stream.beats + stream.latency)
    simulate = ["&get", f"&sim -m -W 8 -F {cycles} -T {solver.remaining():.0f}"]
    for commands in (simulate, ["scorr", "pdr"], ["dprove"]):
        log = solver.abc(["read stream.aig", *commands])
        if found := _FAULT_FOUND.search(log):
            fault, cycle = _FAULTS[int(found[1])], found[2]
            raise Different(f"in the stream wrapper, {cycle} cycles after a reset, {fault}")
        if re.search(r"^(?:Property proved|Networks are equivalent)", log, re.MULTILINE):
            return
    if "UNDECIDED" in log:
        raise OutOfTime("ABC gave up on the stream wrapper")
    raise abc_failure(log)
