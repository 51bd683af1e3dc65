"""A project that `build` wrote: its board, its design, and loading its bitstream."""

import hashlib
import json
import os
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lut2hw.errors import InputError, ToolError
from lut2hw.external.process import reasons_in, run_program
from lut2hw.files import PathLike, read_bytes, read_text
from lut2hw.flow.board.description import Board, load_board
from lut2hw.flow.design import Design
from lut2hw.flow.project import Project
from lut2hw.hdl.board.top import TOP
from lut2hw.progress import task

BOARD_FILE, TOP_FILE, BUILD_FILE = "board/board.json", f"board/{TOP}.v", "reports/build.json"
_VIVADO_BITSTREAM = "board/bitstream.bit"
_CURE = "run `lut2hw build MODEL --board NAME -o DIR`"


@dataclass(frozen=True)
class Built:
    """A compiled project, the board that it was built for, and the build's report."""

    project: Project
    board: Board
    report: dict[str, Any]

    @classmethod
    def open(cls, folder: Project | PathLike) -> "Built":
        """Read what `build` wrote."""
        project = Project.open(folder)
        path = project.folder / BUILD_FILE
        if not path.is_file():
            raise InputError(f"{project.folder}: was compiled, but not built for a board; {_CURE}")
        try:
            report = json.loads(read_text(path))
            keys = ("passed", "bitstream", "bitstream_hash", "busy_bytes")
            kept = {key: report[key] for key in keys}
        except (ValueError, KeyError, TypeError):
            raise InputError(f"{path}: is damaged; {_CURE}") from None
        return cls(project, load_board(project.folder / BOARD_FILE), kept)

    @property
    def design(self) -> Design:
        """The board's top module and the project's Verilog, as they are on disk now."""
        files = {
            **Design.of(self.project).files,
            TOP_FILE: read_bytes(self.project.folder / TOP_FILE),
        }
        return Design(TOP, self.project.manifest.target, files)

    @property
    def bitstream(self) -> Path:
        """The file to load, which must be the one that met timing."""
        folder = self.project.folder
        if not self.report["passed"]:
            raise InputError(f"{folder}: the build missed timing, so it has no bitstream")
        if self.report["bitstream"] is None:
            if not (folder / _VIVADO_BITSTREAM).is_file():
                raise InputError(
                    f"{folder}: has no bitstream yet; in that folder, run "
                    "`vivado -mode batch -source board/vivado.tcl`"
                )
            return folder / _VIVADO_BITSTREAM
        path = folder / "board" / Path(str(self.report["bitstream"])).name
        if hashlib.sha256(read_bytes(path)).hexdigest() != self.report["bitstream_hash"]:
            raise InputError(f"{path}: is not the bitstream that was built; {_CURE}")
        return path


def program(project: Project | PathLike, *, flash: bool = False) -> Path:
    """Load a built project into its board with openFPGALoader. Gives the bitstream's path.

    With `flash` it outlasts a power cycle. An iCE40 board is always loaded through its flash.
    """
    built = Built.open(project)
    bitstream, board = built.bitstream, built.board
    if board.programmer is None:
        raise InputError(
            f"the board {board.name} names no `programmer`; add its name in `openFPGALoader "
            f"--list-boards` to its YAML file and build again, or load {bitstream} yourself"
        )
    if not (loader := shutil.which("openFPGALoader")):
        raise ToolError(
            "openFPGALoader is not on PATH; install it with `apt install openfpgaloader` or "
            "`brew install openfpgaloader`"
        )
    command = [str(Path(loader).absolute()), "--board", board.programmer]
    command += [*["--write-flash"] * flash, bitstream.name]
    with task(f"Programming {board.name}"):
        status, log = run_program(command, bitstream.parent, os.environ)
    if status:
        raise ToolError(
            f"openFPGALoader failed with status {status}; check that the board is plugged in, and "
            f"that you may use its USB device:\n{reasons_in(log)}"
        )
    return bitstream
