"""What a user would do without lut2hw. Each takes the paths of its case."""

import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.tree import DecisionTreeClassifier

from benchmarks.predict import numpy_predict
from lut2hw import load_model
from lut2hw.external.yosys import run_abc
from lut2hw.formats.pla import read_examples

_BATCH_ROWS = 1 << 16


def _labelled(path: Path) -> tuple[np.ndarray, np.ndarray]:
    if path.suffix == ".pla":
        examples = read_examples(path)
        return examples.features.values, examples.outputs[:, 0]
    rows = np.load(path)
    return rows[:, :-1], rows[:, -1]


def numpy_wisard(data: Path) -> Any:
    """128 tuples of 8 bits, from 16 thresholds a pixel, counted by `bincount`."""
    rows, labels = _labelled(data)
    columns, counts = rows.T.copy(), []
    for bits in np.random.default_rng(0).permutation(16 * len(columns)).reshape(-1, 8):
        address = labels.astype(np.uint16)
        for column, level in zip(*np.divmod(bits, 16), strict=True):
            address += address + (columns[column] >= np.uint8(15 * (level + 1)))
        counts.append(np.bincount(address))
    return counts


def tree(data: Path) -> Any:
    return DecisionTreeClassifier(max_depth=8, random_state=0).fit(*_labelled(data))


def boosted_trees(data: Path) -> Any:
    learner = HistGradientBoostingClassifier(max_iter=16, early_stopping=False)
    return learner.fit(*_labelled(data))


def perceptron(*paths: Path) -> Any:
    """One epoch, as in the cases that it stands beside."""
    rows, labels = _labelled(paths[-1])
    with warnings.catch_warnings(action="ignore"):
        return MLPClassifier(max_iter=1, random_state=0).fit(rows / np.float32(255), labels)


def pandas(data: Path) -> Any:
    return pd.read_csv(data)


def numpy_load(data: Path) -> Any:
    arrays = np.load(data)
    return dict(arrays) if data.suffix == ".npz" else arrays


def numpy_tables(model: Any, data: Any) -> Any:
    """Each table looked up for many rows at once; only the encoder is lut2hw's."""
    if isinstance(model, Path):
        model, data = (
            load_model(model),
            pandas(data) if data.suffix == ".csv" else _labelled(data)[0],
        )
    starts = range(0, len(data), _BATCH_ROWS)
    return [numpy_predict(model, data[start : start + _BATCH_ROWS]) for start in starts]


def abc_read(circuit: Path) -> None:
    _abc(circuit, [f"read {circuit.name}", "print_stats"], "i/o")


def abc_convert(circuit: Path) -> None:
    _abc(circuit, [f"read {circuit.name}", "write_blif abc.blif", "print_stats"], "i/o")


def _abc(circuit: Path, script: list[str], sign_of_success: str) -> None:
    if sign_of_success not in (output := run_abc(script, circuit.parent)):
        raise RuntimeError(f"ABC failed on {circuit.name}:\n{output}")
