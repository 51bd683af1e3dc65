"""What a process pays before any work: imports, and Numba's first compile."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.breadth.cases import CASES
from benchmarks.breadth.processes import Cost, cli, make_inputs, python

REPEATS = 3
STARTS = {
    "import lut2hw": ("-c", "import lut2hw"),
    "lut2hw --help": ("-m", "lut2hw", "--help"),
    "lut2hw train wisard --help": ("-m", "lut2hw", "train", "wisard", "--help"),
    "lut2hw train auto --help": ("-m", "lut2hw", "train", "auto", "--help"),
    "from lut2hw import WisardClassifier": ("-c", "from lut2hw import WisardClassifier"),
    "import numpy": ("-c", "import numpy"),
    "import numba": ("-c", "import numba"),
    "import sklearn.tree": ("-c", "import sklearn.tree"),
}
COMPILED = (
    "predict/npy",
    "train/wisard/default",
    "train/lut-network",
    "train/gradient",
    "train/aig",
)


def starts() -> Iterator[tuple[str, Cost]]:
    """The best of a few processes that do only this."""
    for name, arguments in STARTS.items():
        costs = [python(*arguments)[0] for _ in range(REPEATS)]
        yield name, min(costs, key=lambda cost: cost.cpu_seconds)


def first_compiles(folder: Path) -> Iterator[tuple[str, Cost, Cost]]:
    """A command at its smallest size, with an empty cache of kernels and then once more."""
    for case in (case for case in CASES if case.name in COMPILED):
        make_inputs(case, case.sizes[:1], folder)
        with tempfile.TemporaryDirectory() as cache:
            first, second = (cli(case, case.sizes[0], folder, NUMBA_CACHE_DIR=cache) for _ in "12")
        yield case.name, first, second
