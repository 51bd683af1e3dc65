"""Has Yosys elaborate the Verilog, with nothing optimised and the hierarchy kept."""

import json
import re
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import suppress

from lut2hw.errors import ToolError
from lut2hw.external.yosys import run_yosys
from lut2hw.flow.families import cell_models, model_defines
from lut2hw.flow.proof.cells import IrregularLookup, Lookup, Module
from lut2hw.flow.proof.design import Design
from lut2hw.flow.proof.lookups import PRIMITIVES, looks_up, switches_only_tables, with_twins
from lut2hw.flow.proof.netlist import flatten
from lut2hw.flow.proof.solver import Solver
from lut2hw.flow.proof.sources import View
from lut2hw.flow.proof.verdict import OutOfTime, Undecided

_BITWISE = "not pos and or xor xnor reduce_* logic_* eq ne eqx nex"
_ROOT = "lut2hw$root"


def read_design(view: View, top: str, target: str, solver: Solver) -> Design:
    """Read one view of the files, and Yosys's models of the target's primitives."""
    if design := _read_with_lookups(view, top, target, solver):
        return design
    commands = _read_commands(view.texts, view.macro, target, solver)
    return Design(_elaborate(commands, [top], {}, solver), top, commands, frozenset())


def reads_as(design: Design, view: View, target: str, solver: Solver) -> bool:
    """Whether a view is `design`, which was read with no switch on, but for its tables' wording."""
    return switches_only_tables(view.texts, design) and bool(
        _read_with_lookups(view, "", target, solver)
    )


class _Unreadable(Undecided):
    """Yosys stopped with an error."""


def _read_with_lookups(view: View, top: str, target: str, solver: Solver) -> Design | None:
    """None unless each module that looks like a table is one. With no `top`, only they are read."""
    texts, tables = with_twins(view.texts)
    twins = [table.twin for table in tables.values()]
    lookups = PRIMITIVES.get(target, {}) | {name: table.lookup for name, table in tables.items()}
    if lookups:
        with suppress(IrregularLookup, _Unreadable):
            commands = _read_commands(texts, view.macro, target, solver)
            modules = _elaborate(commands, [top, *twins] if top else twins, lookups, solver)
            design = Design(modules, top, commands, frozenset(lookups))
            if all(looks_up(flatten(design, twin), solver) for twin in twins):
                return design
    return None


def _read_commands(texts: Mapping[str, str], macro: str, target: str, solver: Solver) -> list[str]:
    defines = "".join(f" -D{name}" for name in model_defines(target))
    commands = [f'read_verilog -defer{defines} "{path}"' for path in cell_models(target)]
    (solver.folder / "rtl").mkdir(exist_ok=True)
    for index, (name, text) in enumerate(texts.items()):
        file = f"rtl/{name}" if re.fullmatch(r"[\w.-]+", name, re.ASCII) else f"rtl/{index}"
        (solver.folder / file).write_text(text, "utf-8")
        commands.append(f"read_verilog -defer -sv -noblackbox -mem2reg -D{macro} {file}")
    return commands


def _elaborate(
    reading: list[str], roots: Sequence[str], lookups: Mapping[str, Lookup], solver: Solver
) -> dict[str, Module]:
    """The modules `roots`, and those below them other than `lookups`."""
    instances = "".join(f"\\{root} root{index}(); " for index, root in enumerate(roots))
    (solver.folder / "root.v").write_text(f"module {_ROOT}; {instances}endmodule\n")
    commands = [
        "read_verilog -noblackbox root.v",
        *reading,
        *(f"delete $abstract\\{name}" for name in lookups),
        f"hierarchy -top {_ROOT}",
        # A buffer for each assignment keeps two drivers of one net from merging unseen.
        "insbuf",
        "proc -noopt -norom -ifx",
        "simplemap " + " ".join(f"t:${name}" for name in _BITWISE.split()),
        "insbuf",
        "write_json design.json",
    ]
    try:
        log = run_yosys(commands, solver.folder, solver.remaining())
    except subprocess.TimeoutExpired:
        raise OutOfTime("time ran out while Yosys read the Verilog") from None
    except ToolError as error:
        if "ERROR: " not in str(error):
            raise
        reason = str(error).split("\n", 1)[-1].replace("ERROR: ", "").replace("$abstract\\", "")
        raise _Unreadable(f"Yosys cannot read the Verilog: {reason}") from None
    if foreign := re.search(r"Identifier `\\(\S*\.\S*)' is implicitly declared", log):
        raise Undecided(f"{foreign[1]} reaches into another module, which only a simulator follows")
    written = json.loads((solver.folder / "design.json").read_bytes())["modules"]
    modules = {name: module for name, module in written.items() if "$abstract" not in name}
    if missing := [root for root in roots if root not in modules]:
        raise _Unreadable(f"the Verilog has no module {missing[0]}")
    for name, module in modules.items():
        if "blackbox" in module["attributes"] or module.get("memories"):
            raise Undecided(f"module {name} is a black box or holds a memory")
        # Yosys cuts the index down to the array's size, which hides a read out of range.
        if any("$mem2reg_" in wire for wire in module["netnames"]):
            raise Undecided(f"module {name} has a variable index into an array; use a vector")
    return {name: Module(name, modules, lookups) for name in modules if name != _ROOT}
