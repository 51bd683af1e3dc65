"""Runs calls and processes, and says what they cost."""

import os
import resource
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.breadth.cases import Case

_RSS_UNITS_A_MEGABYTE = 1 << 20 if sys.platform == "darwin" else 1 << 10
# These are the same at every size.
_UNSIZED = ("images.lut2hw", "flows.lut2hw", "fixed.project")


class Cost(NamedTuple):
    """CPU seconds include child processes; the memory is the peak of the largest process."""

    seconds: float
    cpu_seconds: float
    megabytes: int


def cost_of(work: Callable[[], Any]) -> Cost:
    """Of a call in this process, whose earlier peak of memory counts too."""

    def so_far() -> Cost:
        children = resource.getrusage(resource.RUSAGE_CHILDREN)
        peak = max(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, children.ru_maxrss)
        cpu = time.process_time() + children.ru_utime + children.ru_stime
        return Cost(time.perf_counter(), cpu, peak // _RSS_UNITS_A_MEGABYTE)

    before, _, after = so_far(), work(), so_far()
    return Cost(after[0] - before[0], after[1] - before[1], after.megabytes)


def python(*arguments: object, **variables: str) -> tuple[Cost, str]:
    """The cost of a Python process, which must succeed, and the end of what it printed."""
    command = [sys.executable, *map(str, arguments)]
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": ""} | variables
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        start = time.perf_counter()
        child = subprocess.Popen(command, stdout=output, stderr=errors, env=environment)
        _, child.returncode, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
        if child.returncode:
            raise RuntimeError(f"{' '.join(command)} failed:\n{_tail(output)}{_tail(errors)}")
        peak = usage.ru_maxrss // _RSS_UNITS_A_MEGABYTE
        return Cost(seconds, usage.ru_utime + usage.ru_stime, peak), _tail(output)


def cli(case: Case, size: int, folder: Path, **variables: str) -> Cost:
    """The cost of a case's command."""
    files, out = files_of(case, size, folder), new_output(folder)
    words = [word.format(*files, out=out) for word in str(case.command).split()]
    return python("-m", "lut2hw", *words, **variables)[0]


def worker(job: str, case: Case, folder: Path) -> str:
    """What `worker` prints for a case."""
    # Idle threads of OpenMP and BLAS spin, which would count against the baseline.
    threads = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"} if job == "baseline" else {}
    return python("-m", "benchmarks.breadth.worker", job, case.name, folder, **threads)[1]


def make_inputs(case: Case, sizes: tuple[int, ...], folder: Path) -> None:
    """In another process, since a child's peak of memory starts from its parent's."""
    for size in sizes:
        for name, path in zip(case.files.split(), files_of(case, size, folder), strict=True):
            if not path.exists():
                python("-m", "benchmarks.breadth.inputs", name, path, size)


def files_of(case: Case, size: int, folder: Path) -> list[Path]:
    """Where the inputs of a case lie."""
    return [
        folder / (name if name in _UNSIZED else f"{size}_{name}") for name in case.files.split()
    ]


def new_output(folder: Path) -> Path:
    """A path that no earlier run has left anything at."""
    return folder / "out" / f"out_{uuid.uuid4().hex}"


def _tail(stream: Any) -> str:
    stream.seek(max(0, stream.seek(0, os.SEEK_END) - 2000))
    return stream.read().decode(errors="replace")
