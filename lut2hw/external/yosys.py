"""Runs Yosys and ABC, each in a child process, because an error in either ends its process."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

from lut2hw.errors import ToolError
from lut2hw.external.process import reasons_in

# `flatten` spares the modules and instances that the Verilog marks to be kept apart.
UNKEEP = ["setattr -mod -unset keep_hierarchy", "setattr -unset keep_hierarchy"]
FLATTEN = [*UNKEEP, "flatten"]

# ABC frees and takes large blocks again and again. Unless glibc keeps them, page faults can take
# longer than the work does.
_KEEP_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(32 << 20), "MALLOC_TRIM_THRESHOLD_": str(1 << 30)}

_RUN_PYOSYS = (
    "import sys; from pyosys import libyosys as y; y.run_pass('script ' + sys.argv[1], y.Design())"
)


def run_yosys(commands: list[str], folder: Path, timeout: float | None = None) -> str:
    """Run a script in `folder`, a scratch folder that it names files relative to. Gives the log."""
    (folder / "script.ys").write_text("\n".join(commands) + "\n")
    own = _users_program("LUT2HW_YOSYS")
    if own is None:
        _pyosys_folder()
    launcher = [own, "-s"] if own else [sys.executable, "-P", "-c", _RUN_PYOSYS]
    return _run("Yosys", [*launcher, "script.ys"], folder, timeout)


def run_abc(commands: list[str], folder: Path, timeout: float | None = None) -> str:
    """As `run_yosys`, for ABC. Raises `subprocess.TimeoutExpired` after `timeout` seconds.

    ABC exits with 0 after most errors, so check for the file or the line that you expect.
    """
    (folder / "script.abc").write_text("\n".join(commands) + "\n")
    program = _users_program("LUT2HW_ABC") or str(_pyosys_folder() / "yosys-abc")
    return _run("ABC", [program, "-s", "-f", "script.abc"], folder, timeout)


def share_folder() -> Path:
    """Yosys's cell libraries: those of the user's own Yosys, if they lie where it installs them."""
    if own := _users_program("LUT2HW_YOSYS"):
        programs = Path(own).resolve().parent
        for folder in (programs / "share", programs.parent / "share" / "yosys"):
            if (folder / "simcells.v").is_file():
                return folder
    return _pyosys_folder() / "share"


def yosys_version() -> tuple[str, Path]:
    """The version of the Yosys that `run_yosys` runs, and where it is."""
    with tempfile.TemporaryDirectory() as folder:
        run_yosys(["write_json empty.json"], Path(folder))
        creator = json.loads(Path(folder, "empty.json").read_text())["creator"]
    return creator.split()[1], Path(_users_program("LUT2HW_YOSYS") or _pyosys_folder())


def _users_program(variable: str) -> str | None:
    if not (name := os.environ.get(variable)):
        return None
    if not (program := shutil.which(name)):
        raise ToolError(f"{variable} names {name!r}, which is not a program; mend or unset it")
    return str(Path(program).absolute())


def _pyosys_folder() -> Path:
    spec = find_spec("pyosys")
    if spec is None or spec.origin is None:
        raise ToolError(
            "Yosys is missing: run `pip install pyosys`, or name your own programs in "
            "LUT2HW_YOSYS and LUT2HW_ABC"
        )
    return Path(spec.origin).parent


def _run(tool: str, command: list[str], folder: Path, timeout: float | None) -> str:
    done = subprocess.run(
        command,
        cwd=folder,
        env=_KEEP_MEMORY | os.environ,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        timeout=timeout,
        check=False,
    )
    if done.returncode:
        raise ToolError(f"{tool} failed with status {done.returncode}:\n{reasons_in(done.stdout)}")
    return done.stdout
