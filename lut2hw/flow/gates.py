"""Counts the 2-input ANDs of a design, as an AIG that ABC has tidied."""

import json
import re
from pathlib import Path
from typing import NamedTuple

from lut2hw.errors import ToolError
from lut2hw.external.yosys import FLATTEN, UNKEEP, run_abc, run_yosys
from lut2hw.flow.design import Design
from lut2hw.flow.families import cell_models, model_defines
from lut2hw.flow.pricing import PARTS, part_of
from lut2hw.flow.quick_luts import as_yosys_cell, with_quick_luts, with_tables_as_cells

_TIDY = "bdd; muxes; strash; dc2"
# Yosys writes a LUT that is always 0 as inputs with no cover, which ABC refuses.
_NO_COVER = re.compile(r"^\.names (?:\S+ )+(\S+)\n(?=\.)", re.MULTILINE)
_STATS = re.compile(r"lat =\s*(\d+)\s+and =\s*(\d+)\s+lev =\s*(\d+)")


class Gates(NamedTuple):
    """The size of one AIG. `depth` is the most ANDs on a path between registers or ports."""

    flip_flops: int
    ands: int
    depth: int


def gate_commands(design: Design) -> list[str]:
    """Yosys commands that lower a design to plain gates, flat but for its parts."""
    defines = "".join(f" -D{name}" for name in model_defines(design.target))
    parts = " ".join(f"c:{part}" for part in PARTS)
    return [
        *(f'read_verilog -sv -defer{defines} "{path}"' for path in cell_models(design.target)),
        *(f"read_verilog -sv -defer -icells -overwrite {name}" for name in design.files),
        f"hierarchy -check -top {design.top}",
        "proc -norom",
        *UNKEEP,
        f"setattr -set keep_hierarchy 1 {parts}",
        "flatten -noscopeinfo",
        "memory",
        "techmap t:$lut %n",
        "opt_expr",
        "opt_clean -purge",
        "async2sync",
        "dffunmap",
        "setundef -undriven -zero",
    ]


def count_gates(design: Design, core: str, *, whole: bool) -> dict[str, Gates]:
    """The AIG of each part that the design has; with `whole`, that of all together, as "total"."""
    design = with_quick_luts(with_tables_as_cells(design), as_yosys_cell)
    commands = [*gate_commands(design), "json -o parts.json a:keep_hierarchy"]
    apart = ["expose -evert a:keep_hierarchy", "write_blif -noalias parts.blif"]
    together = [*FLATTEN, "write_blif -noalias total.blif"]
    commands += ["design -push-copy", *together, "design -pop", *apart] if whole else apart
    with design.laid_out() as folder:
        run_yosys(commands, folder)
        modules = _modules(folder / "parts.blif")
        holders = json.loads((folder / "parts.json").read_text())["modules"].values()
        circuits = [
            (part_of(name, core), modules[cell["type"]])
            for holder in holders
            for name, cell in holder["cells"].items()
        ]
        circuits.append(("other", modules[design.top]))
        if whole:
            circuits.append(("total", _modules(folder / "total.blif")[design.top]))
        sizes: dict[str, Gates] = {}
        for part, text in circuits:
            size, before = _measure(text, folder), sizes.get(part, Gates(0, 0, 0))
            sizes[part] = Gates(
                before.flip_flops + size.flip_flops,
                before.ands + size.ands,
                max(before.depth, size.depth),
            )
        return sizes


def _modules(path: Path) -> dict[str, str]:
    """The text of each model in a BLIF file."""
    bodies = path.read_text().split("\n.model ")[1:]
    return {body.split(maxsplit=1)[0]: f".model {body}" for body in bodies}


def _measure(blif: str, folder: Path) -> Gates:
    (folder / "part.blif").write_text(_NO_COVER.sub(r".names \1\n", blif))
    log = run_abc(["read_blif part.blif", _TIDY, "print_stats"], folder)
    if not (stats := _STATS.search(log)):
        raise ToolError(f"ABC could not count the gates:\n{log[-1000:]}")
    return Gates(*map(int, stats.groups()))
