"""Compares two projects with Yosys and ABC alone, so that the prover is not its own judge."""

import re
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

from lut2hw.external.yosys import UNKEEP, run_abc, run_yosys
from lut2hw.flow.families import cell_models, model_defines
from lut2hw.flow.manifest import Manifest
from lut2hw.flow.project import Project

# These outputs mean something only while another is 1.
_GUARDS = {
    "out_data": "out_valid",
    "out_scores": "out_valid",
    "m_axis_tdata": "m_axis_tvalid",
    "m_axis_tlast": "m_axis_tvalid",
}


def flattening(project: Project) -> list[str]:
    """Yosys commands that leave the project as one module."""
    target, top = project.manifest.target, project.manifest.top
    defines = "".join(f" -D{name}" for name in model_defines(target))
    return [
        *(f'read_verilog -defer{defines} "{path}"' for path in cell_models(target)),
        *(f'read_verilog -defer "{path}"' for path in project.sources),
        f"hierarchy -check -top {top}",
        *UNKEEP,
        "proc",
        "flatten -wb",
        "delete t:$specify* t:$specrule t:$scopeinfo",
        f"hierarchy -top {top}",
    ]


def behave_alike(one: Project, other: Project, timeout: float) -> bool | None:
    """Whether no run that starts with a reset tells their ports apart; None if ABC cannot say."""
    commands = []
    for name, project in (("one", one), ("other", other)):
        commands += [*flattening(project), f"rename -top {name}", f"design -stash {name}"]
    commands += [f"design -copy-from {name} {name}" for name in ("one", "other")]
    commands += ["read_verilog miter.v", "hierarchy -top miter", "proc", "flatten", "techmap"]
    commands += ["opt_clean", "aigmap", "setundef -undriven -zero", "write_aiger -zinit miter.aig"]
    with TemporaryDirectory() as name:
        (Path(name) / "miter.v").write_text(_miter(one.manifest))
        run_yosys(commands, Path(name))
        try:
            log = run_abc(["read miter.aig", "dprove"], Path(name), timeout)
        except subprocess.TimeoutExpired:
            return None
    if re.search(r"^Networks are equivalent|^UNSATISFIABLE", log, re.MULTILINE):
        return True
    return False if re.search(r"not equivalent|asserted|^SATISFIABLE", log, re.I | re.M) else None


def _miter(manifest: Manifest) -> str:
    inputs = [port for port in manifest.ports if port.direction == "input" and port.name != "clk"]
    outputs = {port.name: port.bits for port in manifest.ports if port.direction == "output"}
    ports = "".join(f"input [{port.bits - 1}:0] {port.name}, " for port in inputs)
    lines = [f"module miter(input clk, {ports}output differs);"]
    lines.append("reg started = 0; always @(posedge clk) started <= 1;")
    for side in ("one", "other"):
        lines += [f"wire [{bits - 1}:0] {side}_{name};" for name, bits in outputs.items()]
        wires = {port.name: port.name for port in manifest.ports}
        wires |= {name: f"{side}_{name}" for name in outputs}
        wires |= {"rst": "rst || !started"} if "rst" in wires else {}
        lines.append(f"{side} the_{side}({', '.join(f'.{p}({w})' for p, w in wires.items())});")
    differences = [
        f"one_{name} != other_{name}"
        + (f" && one_{_GUARDS[name]}" if _GUARDS.get(name) in outputs else "")
        for name in outputs
    ]
    return "\n".join(
        [*lines, f"assign differs = started && ({' || '.join(differences)});", "endmodule"]
    )
