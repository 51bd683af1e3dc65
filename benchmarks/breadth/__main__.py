"""Times every feature and prints Markdown; docs/speed.md has the method.

A name chooses the cases that start with it, such as `train` or `predict/csv`; `start` and
`first-compile` choose those tables.
"""

import argparse
import json
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any

from benchmarks.breadth.cases import CASES, Case
from benchmarks.breadth.processes import Cost, cli, make_inputs, worker
from benchmarks.breadth.starting import first_compiles, starts
from benchmarks.common import print_table

HEADER = [
    *("Case", "Small / usual / large", "CLI small", "CLI large", "API small", "API usual"),
    *("API large", "Growth", "CLI MB", "API MB", "Baseline", "Speed against it"),
]
TABLES = ("start", "first-compile")


def seconds(cost: Cost | None, measure: str) -> str | None:
    return None if cost is None else figure(getattr(cost, measure))


def figure(value: float) -> str:
    return f"{value:.1f}" if value >= 1 else f"{value:.5f}" if value < 1e-3 else f"{value:.2g}"


def short(size: int) -> str:
    return f"{size / 1e6:g}M" if size >= 1e6 else f"{size / 1e3:g}k" if size >= 1e3 else str(size)


def row(case: Case, folder: Path, measure: str) -> list[Any]:
    make_inputs(case, case.sizes, folder)
    # The API goes first, so that the commands find their kernels compiled.
    calls = [Cost(*cost) for cost in json.loads(worker("api", case, folder))]
    small, usual, large = calls[0], calls[-2], calls[-1]
    ends = (case.sizes[0], case.sizes[-1])
    commands = [cli(case, size, folder) if case.command else None for size in ends]
    ratio = None
    if case.baseline:
        baseline = Cost(*json.loads(worker("baseline", case, folder)))
        ratio = f"{figure(getattr(baseline, measure) / getattr(usual, measure))}x"
    shutil.rmtree(folder / "out", ignore_errors=True)
    times = (*commands, small, usual if len(calls) > 2 else None, large)
    return [
        case.name,
        f"{' / '.join(map(short, case.sizes))} {case.unit}",
        *(seconds(cost, measure) for cost in times),
        f"{getattr(large, measure) / getattr(usual, measure):.1f}x",
        *(cost and cost.megabytes for cost in (commands[1], large)),
        case.baseline and f"`{case.baseline}`",
        ratio,
    ]


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.breadth", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME")
    parser.add_argument("--clock", action="store_true", help="give clock seconds, not CPU seconds")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep and reuse the inputs here")
    options = parser.parse_args()
    known = [*TABLES, *(case.name for case in CASES)]
    for name in options.names:
        if not any(each.startswith(name) for each in known):
            parser.error(f"no case starts with {name!r}; they are {', '.join(known)}")
    chosen = [name for name in known if name.startswith(tuple(options.names) or "")]
    measure, unit = ("seconds", "s") if options.clock else ("cpu_seconds", "CPU s")
    rows, failed = [], []
    with tempfile.TemporaryDirectory() as scratch:
        (folder := (options.keep or Path(scratch)).resolve()).mkdir(exist_ok=True)
        for case in (case for case in CASES if case.name in chosen):
            try:
                rows.append(row(case, folder, measure))
                print(*rows[-1], file=sys.stderr)
            except RuntimeError as error:
                failed.append(case.name)
                print(error, file=sys.stderr)
        if rows:
            print(f"Times are in {unit}.\n")
            print_table(HEADER, rows)
        if "start" in chosen:
            lines = ([f"`{name}`", seconds(cost, measure)] for name, cost in starts())
            print_table(["Start", unit], lines)
        if "first-compile" in chosen:
            runs = first_compiles(folder)
            lines = ([name, *(seconds(cost, measure) for cost in both)] for name, *both in runs)
            print_table(["Small case", f"First run, {unit}", f"Second run, {unit}"], lines)
    if failed:
        sys.exit(f"These cases failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
