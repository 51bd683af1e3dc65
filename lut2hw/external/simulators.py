"""Finds a simulator that cocotb can work with: on PATH, in the cache, or else by installing it."""

import os
import re
import shutil
import subprocess
import warnings
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from lut2hw.errors import InputError, ToolError, suggest
from lut2hw.external import conda


@dataclass(frozen=True)
class _Kind:
    """`program` is also the name of the conda-forge package. `oldest` is cocotb's demand."""

    title: str
    program: str
    oldest: str


_KINDS = {
    "icarus": _Kind("Icarus Verilog", "iverilog", "11.0"),
    "verilator": _Kind("Verilator", "verilator", "5.036"),
}
SIMULATORS = tuple(_KINDS)


@dataclass(frozen=True)
class Simulator:
    """A simulator that is fit to use. `root` is Verilator's folder of includes and scripts."""

    name: str
    version: str
    program: Path
    root: Path | None = None

    def __str__(self) -> str:
        return f"{_KINDS[self.name].title} {self.version}"

    @property
    def search_path(self) -> str:
        """A PATH that also finds what was installed with it, such as `vvp` or a compiler."""
        folders = [str(self.program.resolve().parent), os.environ.get("PATH", os.defpath)]
        return os.pathsep.join(folders)

    @property
    def environment(self) -> dict[str, str]:
        """To run it in, without the settings of a `make` that lut2hw itself may be run by."""
        kept = {k: v for k, v in os.environ.items() if k not in ("MAKEFLAGS", "MFLAGS")}
        root = {"VERILATOR_ROOT": str(self.root)} if self.root else {}
        return kept | root | {"PATH": self.search_path}


@dataclass(frozen=True)
class ToolStatus:
    """A line of `lut2hw tools`. `version` and `path` are None for a tool that is not at hand."""

    name: str
    version: str | None
    path: str | None
    note: str


def find(name: str) -> Simulator | None:
    """The simulator on PATH or in the cache, if either is fit. Downloads nothing."""
    return _search(name)[0]


def require(name: str) -> Simulator:
    """As `find`, but says so and installs the simulator if there is none."""
    simulator, objection = _search(name)
    if simulator:
        return simulator
    if conda.downloads_forbidden():
        raise ToolError(
            f"{objection}, and LUT2HW_OFFLINE forbids downloads. Put {_KINDS[name].title} "
            f"{_KINDS[name].oldest} or later on PATH, or unset LUT2HW_OFFLINE and run "
            f"`lut2hw tools install {name}`"
        )
    warnings.warn(f"{objection}; installing conda-forge's in lut2hw's cache", stacklevel=2)
    return install(name)


def install(name: str) -> Simulator:
    """Install conda-forge's build in the cache, unless a working one is there already."""
    kind = _kind(name)
    damaged = False
    if folder := conda.installed(kind.program):
        if isinstance(found := _inspect(name, folder / kind.program), Simulator):
            return found
        damaged = True
    folder = conda.install(kind.program, f">={kind.oldest}", again=damaged)
    _describe.cache_clear()
    if isinstance(found := _inspect(name, folder / kind.program), Simulator):
        return found
    raise ToolError(f"{kind.title} was installed, but {found}; put one that works on PATH")


def survey() -> list[ToolStatus]:
    """Each outside tool: which copy would be used, and what to do where there is none."""
    from lut2hw.external.yosys import yosys_version

    lines = []
    for name in SIMULATORS:
        simulator, objection = _search(name)
        if simulator:
            note = f"in lut2hw's cache; {objection}" if objection else "on PATH"
            lines.append(ToolStatus(name, simulator.version, str(simulator.program), note))
        else:
            cure = f"{objection}; run `lut2hw tools install {name}`"
            lines.append(ToolStatus(name, None, None, cure))
    try:
        version, path = yosys_version()
        source = "named by LUT2HW_YOSYS" if os.environ.get("LUT2HW_YOSYS") else "from pyosys"
        return [*lines, ToolStatus("yosys", version, str(path), source)]
    except ToolError as error:
        return [*lines, ToolStatus("yosys", None, None, str(error))]


def _kind(name: str) -> _Kind:
    if name not in _KINDS:
        raise InputError(f"{name!r} is not a simulator that lut2hw runs. {suggest(name, _KINDS)}")
    return _KINDS[name]


def _search(name: str) -> tuple[Simulator | None, str]:
    """The simulator to use, and why the one on PATH is not it."""
    kind = _kind(name)
    on_path = shutil.which(kind.program)
    found = _inspect(name, Path(on_path).absolute()) if on_path else f"no {kind.program} is on PATH"
    if isinstance(found, Simulator):
        return found, ""
    folder = conda.installed(kind.program)
    cached = _inspect(name, folder / kind.program) if folder else None
    return cached if isinstance(cached, Simulator) else None, found


def _inspect(name: str, program: Path) -> Simulator | str:
    """The simulator, or the reason why cocotb cannot use it."""
    kind = _KINDS[name]
    program, root = _unwrapped(program) if name == "verilator" else (program, None)
    text = _describe(program, program.stat().st_mtime_ns) if program.exists() else ""
    match = re.search(rf"{kind.title} (?:version )?(\d+\.\d+)", text)
    if not match:
        return f"{program} does not run"
    if _numbers(match[1]) < _numbers(kind.oldest):
        return f"{program} is version {match[1]}, and cocotb needs {kind.oldest} or later"
    if not root and (roots := re.findall(r"VERILATOR_ROOT *= (\S.*)", text)):
        root = Path(roots[-1].rstrip("\0 "))
    simulator = Simulator(name, match[1], program, root)
    for helper in ["vvp"] if name == "icarus" else ["make", _compiler(simulator)]:
        if not shutil.which(helper, path=simulator.search_path):
            return f"{program} needs {helper}, which is not on PATH"
    return simulator


def _unwrapped(verilator: Path) -> tuple[Path, Path | None]:
    """Verilator's own program and root. Its Perl wrapper fails in a folder with a space in it."""
    program = verilator.resolve().with_name("verilator_bin")
    root = program.parent.parent / "share" / "verilator"
    return (program, root) if program.is_file() and root.is_dir() else (verilator, None)


@cache
def _describe(program: Path, modified: int) -> str:
    """What a program says of itself. `modified` only keeps the answer from going stale."""
    try:
        command = [str(program), "-V"]
        return subprocess.run(
            command, capture_output=True, text=True, errors="replace", timeout=60, check=False
        ).stdout
    except (OSError, subprocess.TimeoutExpired):
        return ""


def _numbers(version: str) -> tuple[int, ...]:
    return tuple(map(int, version.split(".")))


def _compiler(verilator: Simulator) -> str:
    """The C++ compiler that this Verilator's makefile calls."""
    rules = (verilator.root or Path()) / "include" / "verilated.mk"
    match = rules.is_file() and re.search(r"^CXX *[:?]?= *(\S+)", rules.read_text(), re.MULTILINE)
    return match[1] if match else "c++"
