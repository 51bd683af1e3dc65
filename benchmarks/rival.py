"""dwn2rtl's Verilog for a DWN checkpoint. It needs PyTorch, so it may be installed apart."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from lut2hw.flow.design import Design


def program() -> str:
    """The path of dwn2rtl's command."""
    if not (found := shutil.which(os.environ.get("DWN2RTL", "dwn2rtl"))):
        sys.exit("Run `pip install dwn2rtl`, and put its command on PATH or name it in DWN2RTL.")
    return found


def dwn2rtl(checkpoint: Path, top: str, *options: str) -> Design:
    """`top` is "dwn_core", which takes encoded bits, or "dwn_top", which takes features."""
    with tempfile.TemporaryDirectory() as folder:
        command = [program(), "build", str(checkpoint), "--out", folder, *options]
        subprocess.run(command, check=True, capture_output=True)
        files = {f"rtl/{path.name}": path.read_bytes() for path in sorted(Path(folder).glob("*.v"))}
    return Design(top, "generic", files)
