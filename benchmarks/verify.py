"""Times `compile`, `verify` and `synth` on real designs, as a user runs them.

python -m benchmarks.verify [speed] [flow] [thesis] [aig]

If DWN2RTL is set, `speed` and `flow` run dwn2rtl too, and count its LUTs with the script that
COUNT_LUTS names. Otherwise they compare with its figures below.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple
from unittest.mock import patch

import numpy as np

from benchmarks import rival
from benchmarks.common import corpus, mnist, print_table, timed
from lut2hw.external import simulators
from lut2hw.external.cache import cache_folder
from lut2hw.flow.verify import verify

TARGETS = ("generic", "xilinx")
CHECKPOINT = "models/dwn/b_784x1_2000.pt"
FLOW_ROWS = 2_500
# dwn2rtl 0.3.0 on the same checkpoint: its best rate in Icarus, and its whole flow with Yosys.
RIVAL_ROWS_A_SECOND = 830
RIVAL_FLOW_SECONDS = 150


class Run(NamedTuple):
    """What a command printed, and how long it took on the clock and on all cores together."""

    output: str
    seconds: float
    cpu_seconds: float

    @property
    def report(self) -> dict[str, Any]:
        return json.loads(self.output)


def lut2hw(*arguments: object) -> Run:
    return run(sys.executable, "-m", "lut2hw", *arguments)


def run(*words: object) -> Run:
    """Run a command, which must succeed."""
    command = list(map(str, words))
    clock, cpu = time.perf_counter(), sum(os.times()[2:4])
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(f"{' '.join(command)} failed:\n{done.stdout}{done.stderr}")
    return Run(done.stdout, time.perf_counter() - clock, sum(os.times()[2:4]) - cpu)


@contextmanager
def empty_cache() -> Iterator[None]:
    """A cache that holds the simulators, and nothing that they have built."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "tools").symlink_to(cache_folder() / "tools")
        with patch.dict(os.environ, LUT2HW_CACHE=folder):
            yield


def compile_dwn(folder: Path, target: str) -> Run:
    checkpoint = corpus() / CHECKPOINT
    return lut2hw("compile", checkpoint, "--inputs", "u1", "--target", target, "-o", folder)


def run_rival(folder: Path) -> list[Run]:
    """dwn2rtl's `build`, and its `verify`, which simulates its own 2,575 vectors in Icarus."""
    command, icarus = rival.program(), simulators.require("icarus")
    built = run(command, "build", corpus() / CHECKPOINT, "--input-bits", 1, "--out", folder)
    with patch.dict(os.environ, PATH=icarus.search_path):
        return [built, run(command, "verify", folder)]


def save_bits(path: Path, rows: int | None = None) -> np.ndarray:
    bits = (mnist("test").rows[:rows].reshape(-1, 784) >= 128).astype(np.uint8)
    np.save(path, bits)
    return bits


def speed(scratch: Path) -> None:
    """All MNIST test rows through 2,000 tables."""
    bits, lines, rival_rate = save_bits(data := scratch / "bits.npy"), [], RIVAL_ROWS_A_SECOND
    if "DWN2RTL" in os.environ:
        log, seconds, cpu = run_rival(scratch / "rival")[-1]
        rival_rate = round(sum(map(int, re.findall(r"(\d+) vectors", log))) / seconds)
        lines.append(("dwn2rtl", "command", seconds, cpu, rival_rate, 1.0))
    for target in TARGETS:
        compile_dwn(folder := scratch / target, target)
        command = ("verify", folder, "--data", data)
        with empty_cache():
            runs = {"command, empty cache": lut2hw(*command)}
            runs["command, cached"] = min((lut2hw(*command) for _ in range(3)), key=lambda r: r[1])
            call = timed(lambda folder=folder: verify(folder, bits), repeats=3)
        if not call.result.passed:
            sys.exit(call.result.summary())
        times = {how: (done.seconds, done.cpu_seconds) for how, done in runs.items()}
        for how, (seconds, cpu) in (times | {"Python, cached": (call.seconds, None)}).items():
            rate = call.result.rows / seconds
            lines.append((target, how, seconds, cpu, round(rate), rate / rival_rate))
    print_table(("Target", "Run", "Seconds", "CPU s", "Rows/s", "Against dwn2rtl"), lines)


def flow(scratch: Path) -> None:
    """From the checkpoint to RTL that is simulated and counted."""
    save_bits(data := scratch / "bits.npy", FLOW_ROWS)
    flows, lines, rival_seconds = {}, [], float(RIVAL_FLOW_SECONDS)
    if "DWN2RTL" in os.environ:
        runs, count = run_rival(folder := scratch / "rival"), os.environ["COUNT_LUTS"]
        runs.append(run(sys.executable, count, "--top", "dwn_core", *sorted(folder.glob("*.v"))))
        flows["dwn2rtl"], rival_seconds = runs, sum(step.seconds for step in runs)
    for target in TARGETS:
        folder = scratch / target
        with empty_cache():
            runs = [compile_dwn(folder, target), lut2hw("verify", folder, "--data", data)]
            flows[target] = [*runs, lut2hw("synth", folder, "--json")]
    for name, runs in flows.items():
        times, cpu = [step.seconds for step in runs], sum(step.cpu_seconds for step in runs)
        luts = runs[-1].report["lut_cells" if name == "dwn2rtl" else "luts"]
        lines.append((name, *times, sum(times), cpu, rival_seconds / sum(times), luts))
    header = ("Target", "compile", "verify", "synth", "Seconds", "CPU s", "Against dwn2rtl", "LUTs")
    print_table(header, lines)


def thesis(scratch: Path) -> None:
    """The thesis's network of five layers of 1,024 8-input tables, on all MNIST test rows."""
    data, model = corpus() / "mnist", scratch / "network.lut2hw"
    shape = ("--layers", ",".join(["1024"] * 5), "--arity", 8)
    lut2hw("train", "lut-network", data, "--positive", "5,6,7,8,9", *shape, "-o", model)
    _whole_way(model, scratch, "--data", data)


def aig(scratch: Path) -> None:
    """NTU's small CIFAR-10 circuit from IWLS 2021, on generated rows."""
    _whole_way(corpus() / "models/iwls2021_ntu/small.aig", scratch)


def _whole_way(model: Path, scratch: Path, *data: object) -> None:
    compiled = lut2hw("compile", model, "-o", scratch / "build")
    checked = lut2hw("verify", scratch / "build", *data, "--json")
    counted = lut2hw("synth", scratch / "build", "--json")
    found = {
        "compile": "",
        "verify": "{rows:,} rows bit-exact in {simulator}".format(**checked.report),
        "synth": "{luts:,} LUTs, {gates:,} gates, {tool}".format(**counted.report),
    }
    runs = zip(found, (compiled, checked, counted), strict=True)
    lines = [(name, done.seconds, done.cpu_seconds, found[name]) for name, done in runs]
    print_table(("Command", "Seconds", "CPU s", "Result"), lines)


def main() -> None:
    parts = {part.__name__: part for part in (speed, flow, thesis, aig)}
    if unknown := set(sys.argv[1:]) - set(parts):
        sys.exit(f"{', '.join(unknown)}: choose among {', '.join(parts)}")
    for name in simulators.SIMULATORS:
        simulators.require(name)
    for name in sys.argv[1:] or parts:
        print(parts[name].__doc__, end="\n\n", flush=True)
        with tempfile.TemporaryDirectory() as scratch:
            parts[name](Path(scratch))


if __name__ == "__main__":
    main()
