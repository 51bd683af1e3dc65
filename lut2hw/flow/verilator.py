"""Builds a design with Verilator, and keeps the program in the cache under a hash of its inputs."""

import hashlib
import os
import re
import shutil
import uuid
from contextlib import suppress
from pathlib import Path

from cocotb_tools.config import libs_dir, share_dir

from lut2hw.errors import InputError, ToolError
from lut2hw.external.cache import cache_folder
from lut2hw.external.process import cores, reasons_in, run_program
from lut2hw.external.simulators import Simulator
from lut2hw.flow.design import Design
from lut2hw.flow.families import cell_models, model_defines
from lut2hw.flow.quick_luts import PRIMITIVES_FILE, as_index, with_quick_luts
from lut2hw.limits import MAX_PORT_BITS
from lut2hw.progress import task

_MAIN = share_dir / "lib" / "verilator" / "verilator.cpp"
_PROGRAMS_KEPT = 32
_DEEP_STACK = ["sh", "-c", 'ulimit -s "$(ulimit -H -s)"; exec "$0" "$@"']
_OPTIONS = [
    *("--cc", "--exe", "--vpi", "--prefix", "Vtop", "-o", "Vtop", "-Mdir", "obj", "--no-MMD"),
    *("--timescale", "1ns/1ps", "--no-timing", "--x-assign", "unique", "--x-initial", "unique"),
    *("-Wno-fatal", "-Wno-lint", "-Wno-style", "-Wwarn-UNDRIVEN"),
    *("--flatten", "-fno-dfg", "-fno-const-bit-op-tree"),
    *("-CFLAGS", f"-DVL_VALUE_STRING_MAX_WORDS={MAX_PORT_BITS // 32 + 2}"),
    *("-LDFLAGS", "-L../cocotb -lcocotbvpi_verilator"),
]
# Optimising the C++ takes longer than it saves.
UNOPTIMISED = ["OPT_FAST=-O0", "OPT_SLOW=-O0", "OPT_GLOBAL=-O0", "VM_PARALLEL_BUILDS=0"]
# With relative paths throughout, Make has no trouble with a space in CURDIR or in Verilator's home.
_MAKE_OPTIONS = [*UNOPTIMISED, "CURDIR=.", "VERILATOR_ROOT=../verilator"]
# Verilator has no X, so what would be X gets random bits.
_RUN_OPTIONS = ["+verilator+rand+reset+2", "+verilator+seed+1"]


class Build:
    """One design in one Verilator. `watched` names the inner wire that the bench reads, if any."""

    def __init__(
        self, verilator: Simulator, design: Design, watched: str | None, *, waves: bool
    ) -> None:
        self._verilator, self._design, self._waves = verilator, design, waves
        self._quick = with_quick_luts(design, as_index)
        self._control = _control_file(design.top, watched)
        self.undriven = False
        tools = [verilator, verilator.program.stat().st_mtime_ns, libs_dir, _MAIN.read_bytes()]
        setup = _digest(*tools, _OPTIONS, _MAKE_OPTIONS, waves)
        models = [(path, path.stat().st_mtime_ns) for path in cell_models(design.target)]
        self._library = cache_folder() / "verilator" / f"library-{setup}"
        name = _digest(setup, self._quick.hash, design.top, self._control, models)
        self._program = cache_folder() / "verilator" / "programs" / name

    @property
    def is_cached(self) -> bool:
        """Whether `command` has nothing to build."""
        return self._program.is_file()

    @property
    def has_library(self) -> bool:
        """Whether Verilator's run-time library has been built before."""
        return self._library.is_dir()

    def command(self, folder: Path) -> list[str]:
        """Build the files in `folder` if need be, and give the command that simulates them."""
        program = self._program
        if self.is_cached:
            with suppress(OSError):
                os.utime(program)
        else:
            with task("Building with Verilator"):
                self._translate(folder)
                _index_words_directly(folder / "obj")
                program = self._compile(folder)
        return [*_DEEP_STACK, str(program), *_RUN_OPTIONS, *(["--trace"] if self._waves else [])]

    def _translate(self, folder: Path) -> None:
        design = self._design
        (folder / "public.vlt").write_text(self._control)
        self._quick.write_to(folder)
        shutil.copy(_MAIN, folder / "main.cpp")
        command = [
            *_DEEP_STACK,
            str(self._verilator.program),
            *_OPTIONS,
            "--top-module",
            design.top,
        ]
        command += ["public.vlt", "main.cpp", *design.files, "-v", PRIMITIVES_FILE]
        command += [f"-D{name}" for name in model_defines(design.target)]
        command += ["--trace", "--trace-max-width", str(MAX_PORT_BITS)] if self._waves else []
        for index, model in enumerate(cell_models(design.target)):
            (folder / f"models{index}").symlink_to(model.parent)
            command += [f"-Imodels{index}", "-v", f"models{index}/{model.name}"]
        status, log = run_program(command, folder, self._verilator.environment)
        if status:
            raise InputError(
                f"{self._verilator} cannot compile the Verilog; mend it, or compile the model "
                f"again:\n{reasons_in(log, '%Error')}"
            )
        self.undriven = bool(re.search(r"%Warning-UNDRIVEN: rtl/", log))

    def _compile(self, folder: Path) -> Path:
        objects = folder / "obj"
        (folder / "cocotb").symlink_to(libs_dir)
        (folder / "verilator").symlink_to(self._verilator.root or "")
        for path in self._library.glob("*.o"):
            shutil.copy(path, objects)
        jobs = f"-j{cores()}"
        command = ["make", jobs, "-f", "Vtop.mk", *_MAKE_OPTIONS]
        status, log = run_program(command, objects, self._verilator.environment)
        if status:
            raise ToolError(
                f"{self._verilator} could not build the simulation; mend its C++ compiler, or use "
                f"`--sim icarus`:\n{log[-2000:]}"
            )
        # A cache that cannot be written costs time, and nothing else.
        with suppress(OSError):
            self._keep(objects)
        return objects / "Vtop"

    def _keep(self, objects: Path) -> None:
        """Each entry appears whole or not at all, so that builds may race or be interrupted."""
        draft = self._library.with_name(f"draft-{uuid.uuid4().hex}")
        self._program.parent.mkdir(parents=True, exist_ok=True)
        draft.mkdir()
        try:
            # The hash covers no included file, and a program does not tell of undriven nets.
            if not self.undriven and not any(b"`include" in t for t in self._design.files.values()):
                Path(shutil.copy(objects / "Vtop", draft)).replace(self._program)
            if not self.has_library:
                for path in objects.glob("verilated*.o"):
                    shutil.copy(path, draft)
                draft.rename(self._library)
        finally:
            shutil.rmtree(draft, ignore_errors=True)
        by_age = sorted(self._program.parent.iterdir(), key=lambda path: path.stat().st_mtime)
        for path in by_age[:-_PROGRAMS_KEPT]:
            path.unlink()


def _control_file(top: str, watched: str | None) -> str:
    """Every wire that the bench can see is one that Verilator cannot optimise away."""
    lines = ["`verilator_config"]
    for port in ("clk", "rst", "in_*", "out_*", "s_axis_*", "m_axis_*", "short_row"):
        lines.append(f'public_flat_rw -module "{top}" -var "{port}"')
    if watched:
        lines.append(f'public_flat_rd -module "*" -var "{watched.rpartition(".")[2]}"')
    return "\n".join(lines) + "\n"


def _index_words_directly(objects: Path) -> None:
    """Unoptimised C++ calls a function for each word read from a wide wire: half of a run's time.

    Verilator lays such a wire out as a plain array of words, so a cast reads the same one.
    """
    members = (objects / "Vtop___024root.h").read_bytes()
    wide = set(re.findall(rb"^ *VlWide<\d+>\S* (\w+);", members, re.MULTILINE))

    def cast(use: re.Match[bytes]) -> bytes:
        return b"((EData*)&%s)" % use[0] if use[1] in wide else use[0]

    for path in objects.glob("Vtop___024root*.cpp"):
        path.write_bytes(re.sub(rb"vlSelfRef\.(\w+)(?=\[)", cast, path.read_bytes()))


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]
