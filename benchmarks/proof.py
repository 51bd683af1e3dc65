"""Seconds to prove large designs, against flattening them in Yosys for one `cec` in ABC.

python -m benchmarks.proof [TARGET ...]
python -m benchmarks.proof corpus        # other tools' largest models, with no baseline
"""

import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.area import DWN_A, DWN_B, headline_models, imported
from benchmarks.common import corpus, print_table, timed
from benchmarks.referee import flattening
from lut2hw.external.yosys import run_abc, run_yosys
from lut2hw.flow.project import Project
from lut2hw.flow.proof import prove
from lut2hw.formats.aiger import to_aiger
from lut2hw.model import Encoder, LogicBuilder, Model, Vote
from lut2hw.model.expand import expand
from lut2hw.workflow.compile import compile_project

CEC_SECONDS = 60


def many_classes(classes: int = 257, per_class: int = 16, inputs: int = 256) -> Model:
    """Random 6-input tables, and a count for each class."""
    rng, builder, tables = np.random.default_rng(0), LogicBuilder(inputs), classes * per_class
    fanin, contents = rng.integers(inputs, size=(tables, 6)), rng.integers(2, size=(tables, 64))
    logic = builder.build(builder.add_layer(fanin, contents))
    head = Vote.of_groups(range(classes), np.arange(tables) // per_class)
    return Model(Encoder.of_bits(inputs), logic, head)


def designs() -> Iterator[tuple[str, Model]]:
    """Each model, after its description."""
    yield "2,000 tables, 10 classes", headline_models()["dwn-b"]()
    yield "1,024 boosted networks", headline_models()["boosted"]()
    yield "4,112 tables, 257 classes", many_classes()


def large_models() -> dict[str, Callable[[], Model]]:
    """How to make each of the large models of the corpus and of the thesis."""

    def bthowen(name: str, data: str) -> Model:
        return imported(f"bthowen/{name}.pickle.lzma", training_data=str(corpus() / data))

    return {
        **{name: headline_models()[name] for name in ("torchlogix", "wisard16", "network")},
        "dwn-a, f32": partial(imported, DWN_A),
        "dwn-b, f32": partial(imported, DWN_B),
        "NTU small": partial(imported, "iwls2021_ntu/small.aig"),
        "NTU medium": partial(imported, "iwls2021_ntu/medium.aig"),
        "BTHOWeN MNIST small": partial(bthowen, "mnist_small", "mnist"),
        "BTHOWeN letter": partial(bthowen, "letter", "uci/letter.csv"),
    }


def one_cec(project: Project) -> bool:
    """Whether ABC finds a combinational project equal to its model's plain gates in time."""
    folder = project.folder
    (folder / "model.aig").write_bytes(to_aiger(expand(project.model)))
    to_gates = ["techmap", "opt_clean", "aigmap", "write_aiger rtl.aig"]
    run_yosys([*flattening(project), *to_gates], folder)
    try:
        log = run_abc([f"cec -n -T {CEC_SECONDS} rtl.aig model.aig"], folder, CEC_SECONDS)
    except subprocess.TimeoutExpired:
        return False
    if "NOT EQUIVALENT" in log:
        sys.exit(f"cec finds a difference:\n{log}")
    return "Networks are equivalent" in log


def measure(name: str, model: Model, target: str) -> list[object]:
    """The baseline gets the design without registers, which `cec` cannot follow."""
    with TemporaryDirectory() as folder:
        proof = prove(compile_project(model, Path(folder, "piped"), target=target))
        flat = compile_project(model, Path(folder, "flat"), target=target, stages=0)
        baseline = timed(lambda: one_cec(flat))
    verdict, more = ("proved", "") if baseline.result else ("undecided", "> ")
    ratio = f"{more}{baseline.seconds / proof.seconds:.1f}"
    return [name, target, proof.verdict, proof.seconds, verdict, baseline.seconds, ratio]


def measure_alone(name: str, model: Model) -> list[object]:
    """The CPU seconds are those of Yosys and ABC too."""
    with TemporaryDirectory() as folder:
        project, cpu = compile_project(model, folder, target="xilinx"), sum(os.times()[:4])
        proof, luts = prove(project), (project.manifest.estimate or {})["luts"]
    return [name, luts, proof.verdict, proof.seconds, sum(os.times()[:4]) - cpu]


def main(targets: list[str]) -> None:
    if targets == ["corpus"]:
        rows = [measure_alone(name, make()) for name, make in large_models().items()]
        print_table(["Model", "LUTs", "prove", "Seconds", "CPU s"], rows)
    else:
        rows = [measure(name, model, target) for name, model in designs() for target in targets]
        print_table(["Design", "Target", "prove", "Seconds", "One cec", "Seconds", "Ratio"], rows)


if __name__ == "__main__":
    main(sys.argv[1:] or ["xilinx"])
