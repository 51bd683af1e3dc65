"""The time and memory of the counting learners on Binary-MNIST.

Each line is measured in a process of its own. The baseline counts every table of the
architecture with NumPy; its time is scaled up from a sample, and the ratio is of CPU time.
"""

from concurrent.futures import ProcessPoolExecutor
from functools import partial
from typing import Any

import numpy as np

from benchmarks.common import binary_mnist, peak_megabytes, print_table, timed
from benchmarks.thesis.runs import ensemble, fit, network

CASES = {
    **{f"5x1024, arity {arity}": network(arity=arity) for arity in (8, 10, 12, 16)},
    **{f"1,024 of 5x64, {m}": ensemble(m) for m in ("plain", "boost", "weighted")},
}
BASELINE_TABLES = 200
REPEATS = 5


def numpy_seconds(arity: int) -> float:
    """What Algorithm 1 takes for one table, with its outputs, as `bincount` over all rows."""
    images, labels = binary_mnist()
    columns, signs = (images.reshape(len(images), -1) >> 7).T.copy(), 2.0 * labels - 1
    rng, dtype = np.random.default_rng(0), np.min_scalar_type((1 << arity) - 1)

    def train() -> None:
        for _ in range(BASELINE_TABLES):
            addresses = np.zeros(len(labels), dtype)
            for column in rng.choice(len(columns), arity, replace=False):
                addresses += addresses + columns[column]
            (np.bincount(addresses, signs, 1 << arity) > 0).take(addresses)

    return timed(train, 3).cpu_seconds / BASELINE_TABLES


def on_mnist(name: str) -> list[Any]:
    """The quickest `fit`, which leaves out Numba's compiler, and the whole process's memory."""
    options = CASES[name]
    run = timed(partial(fit, **options), REPEATS)
    peak, score = round(peak_megabytes()), run.result.score(*binary_mnist("test"))
    tables = options.get("members", 1) * (sum(options["layers"]) + 1)
    ratio = tables * numpy_seconds(options["arity"]) / run.cpu_seconds
    return [name, score, f"{run.seconds:.2f}", f"{run.cpu_seconds:.2f}", peak, f"{ratio:.0f}x"]


def main() -> None:
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        header = ["Binary-MNIST", "Test accuracy", "Seconds", "CPU s", "Peak MB", "Against NumPy"]
        print_table(header, pool.map(on_mnist, CASES))


if __name__ == "__main__":
    main()
