"""What is timed. A case's `files` are made by `inputs`, and `{out}` is a path that is new."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import lut2hw

TRAINING_ROWS = (1_000, 100_000, 1_000_000)
PREDICTED_ROWS = (1_000, 1_000_000, 10_000_000)
GATES = (1_000, 50_000, 500_000)
TABLES = (100, 2_000, 20_000)


@dataclass(frozen=True)
class Case:
    """`call(*files, out)` does in Python what `command` does.

    The last of `sizes` is ten times the one before, which is the usual one. `baseline` names a
    function of `baselines`. `load` turns the files into the arguments, before the clock starts.
    """

    name: str
    unit: str
    sizes: tuple[int, ...]
    files: str
    command: str | None
    call: Callable[..., Any]
    baseline: str | None = None
    load: Callable[..., tuple[Any, ...]] = lambda *files: files


def _training(
    name: str, data: str, baseline: str | None, sizes: Any = None, **options: Any
) -> Case:
    kind, options = name.split("/")[0], options | ({"label": -1} if "npy" in data else {})
    flags = " ".join(f"--{key.replace('_', '-')}={value}" for key, value in options.items())
    command = f"train {kind} {{0}} {flags} -o {{out}}.lut2hw"

    def call(data: Path, out: Path) -> None:
        lut2hw.train(kind, data, **options).save(out)

    return Case(f"train/{name}", "rows", sizes or TRAINING_ROWS, data, command, call, baseline)


def _reading(file: str, baseline: str | None) -> Case:
    def call(data: Path, _: Path) -> None:
        lut2hw.load_dataset(data)

    return Case(f"read/{file.split('.')[1]}", "rows", TRAINING_ROWS, file, None, call, baseline)


def _answering(verb: str, name: str, suffix: str, baseline: str | None) -> Case:
    def call(model: Path, data: Path, _: Path) -> None:
        getattr(lut2hw, verb)(model, data)

    files, command = f"{name}.lut2hw {name}.{suffix}", f"{verb} {{0}} {{1}}"
    return Case(f"{verb}/{suffix}", "rows", PREDICTED_ROWS, files, command, call, baseline)


def _in_memory(model: Path, data: Path) -> tuple[Any, Any]:
    return lut2hw.load_model(model), lut2hw.load_dataset(data, label=-1).features.values


def _importing(name: str, file: str, unit: str, sizes: Any, baseline: str | None) -> Case:
    def call(file: Path, out: Path) -> None:
        lut2hw.load_model(file).save(out)

    return Case(f"import/{name}", unit, sizes, file, "import {0} -o {out}.lut2hw", call, baseline)


def _exporting(suffix: str, file: str, unit: str, sizes: Any, baseline: str | None = None) -> Case:
    def call(model: Path, out: Path) -> None:
        lut2hw.export_model(lut2hw.load_model(model), out.with_suffix(f".{suffix}"))

    command = f"export {{0}} -o {{out}}.{suffix}"
    return Case(f"export/{suffix}", unit, sizes, file, command, call, baseline)


def _require(passed: bool) -> None:
    """A check that fails or gives up may well be quick, so it must not be timed."""
    if not passed:
        raise RuntimeError("the check did not pass")


CASES = (
    _training("wisard", "images.npy", "numpy_wisard", arity=8),
    _training("wisard/default", "images.npy", None),
    _training("wisard/csv", "flows.csv", None),
    _training("wisard/bloom", "images.npy", None, method="bloom", arity=16),
    _training("wisard/gradient", "images.npy", "perceptron", method="gradient", epochs=1),
    _training("lut-network", "images.npy", "tree"),
    _training("lut-ensemble", "images.npy", "boosted_trees", members=16),
    _training("gradient", "images.npy", "perceptron", epochs=1),
    _training("aig", "examples.pla", "tree", (6_400, 64_000), max_gates=100),
    _training("auto", "images.npy", None, (10_000, 100_000), max_luts=100, seconds=10),
    Case(
        "finetune", "rows", TRAINING_ROWS, "images.lut2hw images.npy",
        "finetune {0} {1} --epochs 1 --label -1 -o {out}.lut2hw",
        lambda model, data, out: lut2hw.finetune(model, data, epochs=1, label=-1).save(out),
        "perceptron",
    ),
    _reading("flows.csv", "pandas"),
    _reading("images.npy", "numpy_load"),
    _reading("images.npz", "numpy_load"),
    _reading("examples.pla", None),
    Case(
        "predict/array", "rows", (1, *PREDICTED_ROWS[1:]), "images.lut2hw images.npy", None,
        lambda model, rows, _: model.predict(rows), "numpy_tables", _in_memory,
    ),
    _answering("predict", "images", "npy", "numpy_tables"),
    _answering("predict", "flows", "csv", "numpy_tables"),
    _answering("evaluate", "images", "npy", None),
    _importing("aig", "gates.aig", "gates", GATES, "abc_read"),
    _importing("blif", "gates.blif", "gates", GATES, "abc_read"),
    _importing("bench", "gates.bench", "gates", GATES, "abc_read"),
    _importing("dwn", "tables.pt", "tables", TABLES, None),
    _exporting("aig", "tables.lut2hw", "tables", TABLES),
    _exporting("blif", "gates.aig", "gates", GATES, "abc_convert"),
    _exporting("c", "tables.lut2hw", "tables", TABLES),
    _exporting("dot", "tables.lut2hw", "tables", TABLES),
    Case(
        "info", "tables", TABLES, "tables.lut2hw", "info {0}",
        lambda model, _: lut2hw.describe(lut2hw.load_model(model)),
    ),
    Case(
        "compile", "tables", TABLES, "tables.lut2hw", "compile {0} --target xilinx -o {out}",
        lambda model, out: lut2hw.compile_project(model, out, target="xilinx"),
    ),
    Case(
        "verify/icarus", "tables", (200, 2_000), "tables.project",
        "verify {0} --sim icarus --random-rows 100",
        lambda project, _: _require(lut2hw.verify(project, sim="icarus", random_rows=100).passed),
    ),
    Case(
        "verify/verilator", "rows", (100, 10_000, 100_000), "fixed.project bits.npy",
        "verify {0} --sim verilator --data {1}",
        lambda project, data, _: _require(lut2hw.verify(project, data, sim="verilator").passed),
    ),
    Case(
        "prove", "tables", TABLES, "tables.project", "prove {0}",
        lambda project, _: _require(lut2hw.prove(project).verdict == "proved"),
    ),
    Case(
        "equiv", "tables", (200, 2_000), "tables.lut2hw tables.blif", "equiv {0} {1}",
        lambda model, blif, _: _require(lut2hw.equiv(model, blif).verdict == "proved"),
    ),
    Case(
        "synth", "tables", (100, 1_000), "tables.project", "synth {0}",
        lambda project, _: lut2hw.synthesize(project),
    ),
    Case(
        "build", "tables", (10, 100), "tables.lut2hw", "build {0} --board ulx3s -o {out}",
        lambda model, out: lut2hw.build(model, out, board="ulx3s"),
    ),
    Case(
        "run", "tables", (30, 300), "run.yaml", "run {0} -o {out}",
        lambda config, out: _require(lut2hw.run(config, output=out).passed),
    ),
    Case(
        "sweep", "trials", (1, 10), "sweep.yaml", "sweep {0} -o {out}",
        lambda config, out: lut2hw.sweep(config, output=out),
    ),
)  # fmt: skip
