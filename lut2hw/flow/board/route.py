"""Synthesises, places and routes a board's design, and packs its bitstream."""

import json
import re
from dataclasses import dataclass, replace
from pathlib import Path

from lut2hw.errors import ToolError
from lut2hw.external.process import reasons_in
from lut2hw.external.yosys import run_yosys
from lut2hw.flow.board.description import Board
from lut2hw.flow.board.toolchains import TOOLCHAINS, run_tool
from lut2hw.flow.design import Design
from lut2hw.flow.families import FAMILIES
from lut2hw.flow.synth import mapping_commands
from lut2hw.progress import task
from lut2hw.templates import render

_BLOCK_RAM = r"SB_RAM40_4K\w*|P?DPW?16KD|(SP|DP|SDP)(X9)?B?|pROM(X9)?"


@dataclass(frozen=True)
class Usage:
    """How many cells of a kind are used, of those that the FPGA has."""

    used: int
    available: int


@dataclass(frozen=True)
class Routed:
    """What nextpnr made of a design. There is a `bitstream` only if timing was met."""

    fmax_mhz: float
    utilisation: dict[str, Usage]
    bitstream: bytes | None
    log: str


class TooLarge(Exception):
    """The design needs more cells than the FPGA has. `size` is as in a board's capacity."""

    def __init__(self, size: dict[str, int]) -> None:
        super().__init__(size)
        self.size = size


def constraints(board: Board) -> tuple[str, str]:
    """The name and the text of the file that gives the ports their pins."""
    name = TOOLCHAINS[board.family].constraints if board.family in TOOLCHAINS else "pins.xdc"
    pulls = {"uart_rx": "UP"}
    if board.reset:
        pulls["button"] = "UP" if board.reset.active_low else "DOWN"
    return name, render(f"board/{name}", board=board, pulls=pulls)


def place_and_route(design: Design, board: Board, seed: int) -> Routed:
    """Raises `TooLarge` as soon as that is known, which is before placing."""
    tools = TOOLCHAINS[board.family]
    with design.laid_out() as folder:
        (folder / tools.constraints).write_text(constraints(board)[1])
        with task(f"Synthesising for {board.name}"):
            size = _synthesise(design, board, folder)
        if any(size[key] > limit for key, limit in board.capacity):
            raise TooLarge(size)
        command = tools.route.format_map(dict(board)).split()
        command += ["--json", "netlist.json", "--report", "report.json", "--seed", str(seed)]
        command += ["--freq", str(board.clock.mhz), "--timing-allow-fail"]
        with task("Placing and routing"):
            status, log = run_tool(command, folder)
        if status:
            raise _overflow(log, size) or _failure("nextpnr", status, log)
        report = json.loads((folder / "report.json").read_text())
        fmax = min(clock["achieved"] for clock in report["fmax"].values())
        cells = report["utilization"]
        utilisation = {name: Usage(**cells[cell]) for name, cell in tools.resources.items()}
        if fmax < board.clock.mhz:
            return Routed(fmax, utilisation, None, log)
        with task("Packing the bitstream"):
            status, packing = run_tool(tools.pack.format_map(dict(board)).split(), folder)
        if status:
            raise _failure("the bitstream packer", status, packing)
        return Routed(fmax, utilisation, (folder / tools.bitstream).read_bytes(), log)


def _synthesise(design: Design, board: Board, folder: Path) -> dict[str, int]:
    family = replace(FAMILIES[board.family], synth=TOOLCHAINS[board.family].synth)
    ending = [f"hierarchy -top {design.top}", "blackbox =A:whitebox", "write_json netlist.json"]
    run_yosys(
        [*mapping_commands(design, family), *ending, "tee -q -o cells.json stat -json"], folder
    )
    cells = json.loads((folder / "cells.json").read_text())["design"]["num_cells_by_type"]

    def count(pattern: str) -> int:
        return sum(number for kind, number in cells.items() if re.fullmatch(pattern, kind))

    return {
        "luts": sum(count(pattern) * luts for pattern, luts in family.luts.items()),
        "flip_flops": count(family.flip_flops),
        "ram_blocks": count(_BLOCK_RAM),
    }


def _overflow(log: str, size: dict[str, int]) -> TooLarge | None:
    """Packing may take more cells than synthesis counted, and placing may find no room for them."""
    used = re.search(r"(?:ICESTORM_LC|TRELLIS_COMB|LUT4): +(\d+)/", log)
    if used and re.search(r"ERROR: (Unable to (place|find legal)|Failed to expand region)", log):
        return TooLarge(size | {"luts": max(size["luts"], int(used[1]))})
    return None


def _failure(tool: str, status: int, log: str) -> ToolError:
    return ToolError(
        f"{tool} failed with status {status}; if the board is your own, check its device and "
        f"pins:\n{reasons_in(log)}"
    )
