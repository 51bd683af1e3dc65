"""Synthesises a compiled project with Yosys, and says where its area goes."""

import json
import time
import warnings
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from lut2hw.errors import InputError
from lut2hw.external.yosys import FLATTEN, run_yosys, yosys_version
from lut2hw.files import PathLike
from lut2hw.flow.design import Design
from lut2hw.flow.families import FAMILIES, GENERIC, Family, family_of
from lut2hw.flow.gates import Gates, count_gates, gate_commands
from lut2hw.flow.pricing import PARTS, MappedNetlist
from lut2hw.flow.project import Project
from lut2hw.flow.reports import save_report
from lut2hw.progress import task

_NO_GATES = Gates(0, 0, 0)
_LUTS_WORTH_A_HINT = 5_000


@dataclass(frozen=True)
class Area:
    """What a design, or a part of it, costs. `luts` is None for the family `generic`.

    `gates` are the 2-input ANDs of the AIG. `route_through` are those among `luts` that serve only
    as wires. `depth` is the most LUTs (for `generic`, gates) between two registers or ports.
    """

    luts: int | None
    gates: int
    flip_flops: int
    carry: int
    ram: int
    depth: int
    route_through: int


@dataclass(frozen=True)
class Synthesis(Area):
    """The whole design's Area, and its `parts`: "encoder", "tables", "head" and "other".

    `cells` counts the netlist's cells by type. `latency` is in cycles.
    """

    latency: int
    family: str
    parts: dict[str, Area]
    cells: dict[str, int]
    tool: str
    model_hash: str
    rtl_hash: str
    seconds: float

    def _repr_html_(self) -> str:
        from lut2hw.report.html import synthesis_html

        return synthesis_html(self)


def synthesize(project: Project | PathLike, *, family: str | None = None) -> Synthesis:
    """Count the Verilog on disk, and save the result as `reports/synth-FAMILY.json`.

    `family` is "generic" (gates only), "xilinx", "ice40", "ecp5" or "gowin". By default it is the
    project's target, or "xilinx" for a `generic` project.
    """
    start = time.perf_counter()
    project = Project.open(project)
    manifest, design = project.manifest, Design.of(project)
    chosen = _choose_family(design, family)
    name = chosen.name if chosen else GENERIC
    expected = (manifest.estimate or {}).get("luts", 0)
    if chosen and design.target == GENERIC and expected > _LUTS_WORTH_A_HINT:
        warnings.warn(
            f"Yosys will take minutes to map about {expected:,} generic LUTs; a project compiled "
            f"with `--target {name}` is counted far sooner",
            stacklevel=2,
        )
    with task(f"Synthesising for {name}"), ThreadPoolExecutor(1) as pool:
        counting = pool.submit(count_gates, design, manifest.core, whole=chosen is None)
        if chosen:
            version, netlist = map_design(design, chosen, manifest.core)
            areas, cells = _mapped_areas(netlist, counting.result()), netlist.kinds
        else:
            version, areas, cells = yosys_version()[0], _gate_areas(counting.result()), {}
    total = areas.pop("total")
    result = Synthesis(
        **vars(total),
        latency=manifest.stream.latency if manifest.stream else manifest.latency,
        family=name,
        parts=areas,
        cells=cells,
        tool=f"Yosys {version}",
        model_hash=manifest.model_hash,
        rtl_hash=design.hash,
        seconds=round(time.perf_counter() - start, 2),
    )
    save_report(project, f"synth-{name}", result)
    return result


def synthesized_design(design: Design, family: str | None) -> Design:
    """The flat netlist that Yosys makes of a design, as Verilog.

    Where there is no model of the block RAM, the memories stay as arrays.
    """
    chosen = _choose_family(design, family)
    name = chosen.name if chosen else GENERIC
    if chosen:
        commands = mapping_commands(design, chosen, to_simulate=True)
    else:
        commands = [*gate_commands(design), *FLATTEN, "abc -g AND"]
    # A simulator wakes every reader of a vector when one of its bits changes.
    commands += ["splitnets", "opt_clean -purge", "rename -hide", f"select {design.top}"]
    with task(f"Synthesising for {name}"), design.laid_out() as folder:
        run_yosys([*commands, "write_verilog -selected -noattr netlist.v"], folder)
        return Design(design.top, name, {"netlist.v": (folder / "netlist.v").read_bytes()})


def _choose_family(design: Design, name: str | None) -> Family | None:
    own = family_of(design.target)
    chosen = (own or FAMILIES["xilinx"]) if name is None else family_of(name)
    if own and chosen and chosen is not own:
        raise InputError(
            f"the project is made of {own.name} primitives, which {chosen.name} lacks; compile the "
            f"model with `--target {chosen.name}` or `--target generic`"
        )
    return chosen


def mapping_commands(design: Design, family: Family, *, to_simulate: bool = False) -> list[str]:
    """The steps from the label "check" on only name and list the cells, which can take long."""
    reading = [f"read_verilog -sv {name}" for name in design.files]
    run = f"{family.synth} -top {design.top} -run"
    mapping = [f"{run} :check"]
    if any(b'ram_style = "block"' in text for text in design.files.values()):
        if to_simulate and family.ram_steps:
            mapping = [f"{run} :{family.ram_steps[0]}", f"{run} {family.ram_steps[1]}:check"]
        elif family.ram_preface:
            mapping = [f"{run} :map_ram", *family.ram_preface, f"{run} map_ram:check"]
    return [*reading, *mapping, *FLATTEN, "opt_clean"]


def map_design(design: Design, family: Family, core: str) -> tuple[str, MappedNetlist]:
    """Yosys's version, and the cells that it maps a design to."""
    with design.laid_out() as folder:
        run_yosys([*mapping_commands(design, family), f"json -o net.json {design.top}"], folder)
        content = json.loads((folder / "net.json").read_text())
    cells = content["modules"][design.top]["cells"]
    return content["creator"].split()[1], MappedNetlist(cells, family, core)


def _mapped_areas(netlist: MappedNetlist, gates: dict[str, Gates]) -> dict[str, Area]:
    counts, depths = netlist.counts(), netlist.depths()
    for part, count in counts.items():
        count["gates"] = gates.get(part, _NO_GATES).ands
    counts["total"] = sum(counts.values(), start=Counter())
    summed = ("luts", "gates", "flip_flops", "carry", "ram", "route_through")
    return {
        part: Area(**{key: count[key] for key in summed}, depth=depths[part])
        for part, count in counts.items()
    }


def _gate_areas(gates: dict[str, Gates]) -> dict[str, Area]:
    sizes = {part: gates.get(part, _NO_GATES) for part in PARTS}
    flip_flops, ands, _ = map(sum, zip(*sizes.values(), strict=True))
    sizes["total"] = Gates(flip_flops, ands, gates["total"].depth)
    return {
        part: Area(None, size.ands, size.flip_flops, 0, 0, size.depth, 0)
        for part, size in sizes.items()
    }
