"""Seconds to prove large designs, against flattening them in Yosys for one `cec` in ABC.

`python -m benchmarks.proof [TARGET ...]`
"""

import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.common import binary_mnist, corpus, print_table, timed
from benchmarks.referee import flattening
from lut2hw import LutEnsembleClassifier
from lut2hw.external.yosys import run_abc, run_yosys
from lut2hw.flow.project import Project
from lut2hw.flow.proof import prove
from lut2hw.formats import load_model
from lut2hw.formats.aiger import to_aiger
from lut2hw.model import Encoder, LogicBuilder, Model, Vote
from lut2hw.model.expand import expand
from lut2hw.model.lossy import with_inputs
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
    dwn = load_model(corpus() / "models/dwn/b_784x1_2000.pt")
    yield "2,000 tables, 10 classes", with_inputs(dwn, "u1")
    boosted = LutEnsembleClassifier(
        members=1024, layers=(64,) * 5, arity=2, method="boost", random_state=0
    )
    yield "1,024 boosted networks", boosted.fit(*binary_mnist()).model_
    yield "4,112 tables, 257 classes", many_classes()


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


if __name__ == "__main__":
    targets = sys.argv[1:] or ["xilinx"]
    print_table(
        ["Design", "Target", "prove", "Seconds", "One cec", "Seconds", "Ratio"],
        [measure(name, model, target) for name, model in designs() for target in targets],
    )
