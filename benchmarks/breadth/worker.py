"""The processes of a case: `python -m benchmarks.breadth.worker JOB CASE FOLDER`.

JOB is `api` or `baseline`, and its costs are printed as JSON.
"""

import json
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from benchmarks.breadth.cases import CASES, Case
from benchmarks.breadth.processes import Cost, cost_of, files_of, new_output

# A call is repeated, and the best taken, until it has had this long.
_ENOUGH_SECONDS = 0.2


def api(case: Case, folder: Path) -> list[Cost]:
    """The cost at each size, once earlier calls have imported and compiled what it needs."""
    costs = []
    for size in case.sizes:
        call = partial(case.call, *case.load(*files_of(case, size, folder)))
        # More rows may take a path through kernels that few rows leave uncompiled.
        if size != case.sizes[-1]:
            call(new_output(folder))
        costs.append(_best(partial(_afresh, call, folder)))
    return costs


def _afresh(call: Callable[[Path], Any], folder: Path) -> None:
    """Without what ABC answered in the call before, which had the same input."""
    if abc := sys.modules.get("lut2hw.compiler.abc"):
        abc.run_recipes.cache_clear()
    call(new_output(folder))


def baseline(case: Case, folder: Path) -> Cost:
    """The cost at the usual size."""
    function = resolve_name(f"benchmarks.breadth.baselines:{case.baseline}")
    function(*case.load(*files_of(case, case.sizes[0], folder)))
    return _best(partial(function, *case.load(*files_of(case, case.sizes[-2], folder))))


def _best(work: Callable[[], Any]) -> Cost:
    costs = [cost_of(work)]
    while sum(cost.seconds for cost in costs) < _ENOUGH_SECONDS and len(costs) < 100:
        costs.append(cost_of(work))
    return min(costs, key=lambda cost: cost.cpu_seconds)


if __name__ == "__main__":
    job, name, folder = sys.argv[1:]
    chosen = next(case for case in CASES if case.name == name)
    print(json.dumps({"api": api, "baseline": baseline}[job](chosen, Path(folder))))
