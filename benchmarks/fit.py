"""The time and memory of the counting learners: on Binary-MNIST, and on millions of rows.

Each line is measured in a process of its own. The baseline counts every table of the
architecture with NumPy; its time is scaled up from a sample, and the ratio is of CPU time.
"""

import tracemalloc
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from typing import Any

import numpy as np

from benchmarks.common import binary_mnist, mnist, peak_megabytes, print_table, timed
from benchmarks.thesis.runs import ensemble, fit, network
from lut2hw.workflow.learners import learner_class

CASES = {
    **{f"5x1024, arity {arity}": network(arity=arity) for arity in (8, 10, 12, 16)},
    **{f"1,024 of 5x64, {m}": ensemble(m) for m in ("plain", "boost", "weighted")},
}
KINDS = ("lut-network", "lut-ensemble", "wisard")
TRAINED_ROWS, PREDICTED_ROWS = 1_000_000, 10_000_000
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


def noisy_digits(rows: int) -> tuple[np.ndarray, np.ndarray]:
    """MNIST at every third pixel, 100 bytes a row, repeated with noise so that rows differ."""
    images, digits = mnist()
    features = np.resize(images[:, ::3, ::3].reshape(len(images), -1) & 0xC0, (rows, 100))
    rng = np.random.default_rng(0)
    for block in np.array_split(features, rows // 10_000):
        block += rng.integers(64, size=block.shape, dtype=np.uint8)
    return features, np.resize(digits, rows)


def traced(work: Callable[[], Any]) -> list[Any]:
    """The seconds of a call, and the most megabytes that it allocates at once in a second one."""
    seconds = timed(work).seconds
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return [f"{seconds:.1f}", peak >> 20]


def at_scale(kind: str) -> list[Any]:
    """With default options, on ten classes."""
    rows, labels = noisy_digits(PREDICTED_ROWS)
    learner = learner_class(kind)()
    learner.fit(rows[:10_000], labels[:10_000]).predict(rows[:10_000])
    fitting = traced(partial(learner.fit, rows[:TRAINED_ROWS], labels[:TRAINED_ROWS]))
    predicting = traced(partial(learner.predict, rows))
    return [kind, *fitting, *predicting, round(peak_megabytes() - rows.nbytes / 2**20)]


def main() -> None:
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        header = ["Binary-MNIST", "Test accuracy", "Seconds", "CPU s", "Peak MB", "Against NumPy"]
        print_table(header, pool.map(on_mnist, CASES))
        header = ["Learner", "Fit 10^6 rows, s", "MB", "Predict 10^7 rows, s", "MB"]
        print_table([*header, "Peak MB, less the rows"], pool.map(at_scale, KINDS))


if __name__ == "__main__":
    main()
