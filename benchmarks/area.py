"""LUTs for the very same function, beside dwn2rtl and beside plain Verilog.

python -m benchmarks.area [headline] [families] [epfl] [--only NAME,NAME]

`headline` counts with the script that COUNT_LUTS names. A count is kept in lut2hw's cache under
the hash of the Verilog and of the tool's version, because one baseline takes Yosys minutes.
"""

import argparse
import hashlib
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import cache, partial

import numpy as np
from sklearn import datasets
from sklearn.tree import DecisionTreeClassifier

import lut2hw
from benchmarks.common import binary_mnist, corpus, mnist, print_table
from benchmarks.plain_verilog import plain_verilog
from benchmarks.rival import dwn2rtl
from lut2hw.compiler import TARGETS
from lut2hw.external.cache import cache_folder
from lut2hw.external.yosys import yosys_version
from lut2hw.flow.design import Design
from lut2hw.flow.families import FAMILIES
from lut2hw.flow.synth import map_design
from lut2hw.model import Encoder, LogicBuilder, Model, Vote

DWN_B, DWN_A = "dwn/b_784x1_2000.pt", "dwn/a_16x200_360.pt"


def imported(name: str, **options: str) -> Model:
    return lut2hw.import_model(corpus() / "models" / name, **options).model


def popcount(bits: int) -> Model:
    logic = LogicBuilder(bits).build(np.arange(bits))
    return Model(Encoder.of_bits(bits), logic, Vote.of_groups([0], np.zeros(bits, int)))


def plain_popcount(bits: int) -> Design:
    total = " + ".join(f"x[{bit}]" for bit in range(bits))
    ports = f"input [{bits - 1}:0] x, output [{bits.bit_length() - 1}:0] y"
    return verilog(f"module classifier({ports}); assign y = {total}; endmodule")


def verilog(text: str) -> Design:
    return Design("classifier", "generic", {"rtl/plain.v": text.encode()})


def headline_models() -> dict[str, Callable[[], Model]]:
    network = lut2hw.LutNetworkClassifier(layers=(1024,) * 5, arity=8)
    boosted = lut2hw.LutEnsembleClassifier(members=1024, layers=(64,) * 5, arity=2, method="boost")
    return {
        "popcount200": partial(popcount, 200),
        "popcount1024": partial(popcount, 1024),
        "dwn-b": partial(imported, DWN_B, inputs="u1"),
        "dwn-a": partial(imported, DWN_A, inputs="s15.12"),
        "torchlogix": partial(imported, "torchlogix/fmnist_2x2000.circuit.json"),
        "wisard16": lambda: lut2hw.WisardClassifier(arity=16).fit(*mnist()).model_,
        "boosted": lambda: boosted.fit(*binary_mnist()).model_,
        "network": lambda: network.fit(*binary_mnist()).model_,
    }


def other_models() -> dict[str, Callable[[], Model]]:
    digits, wine, cancer = (
        load(return_X_y=True)
        for load in (datasets.load_digits, datasets.load_wine, datasets.load_breast_cancer)
    )
    network = lut2hw.LutNetworkClassifier(layers=(32, 32), arity=5)
    boosted = lut2hw.LutEnsembleClassifier(members=48, layers=(8,), arity=3, method="boost")
    return {
        "wisard-wine": lambda: lut2hw.WisardClassifier(arity=4).fit(*wine).model_,
        "network-digits": lambda: network.fit(*digits).model_,
        "boosted-cancer": lambda: boosted.fit(*cancer).model_,
        "tree-digits": lambda: lut2hw.from_sklearn(
            DecisionTreeClassifier(max_leaf_nodes=40, random_state=0).fit(*digits)
        ),
        "bthowen-iris": partial(imported, "bthowen/iris.pickle.lzma"),
        "torchlogix-small": partial(imported, "torchlogix/small_200in_2x200.circuit.json"),
        "dwn-c": partial(imported, "dwn/c_learnable_2layer.pt", inputs="s8.5"),
    }


def epfl_models() -> dict[str, Callable[[], Model]]:
    paths = sorted((corpus() / "formats" / "epfl").glob("*.aig"))
    return {path.stem: partial(lut2hw.load_model, path) for path in paths}


def compiled(model: Model, target: str) -> Design:
    with tempfile.TemporaryDirectory() as folder:
        counts = model.classes is not None and len(model.classes) == 1
        return Design.of(lut2hw.compile_project(model, folder, target=target, scores=counts))


def remembered(design: Design, method: str, count: Callable[[], dict]) -> dict:
    key = hashlib.sha256(f"{design.hash} {method} {tool()}".encode()).hexdigest()
    if not (path := cache_folder() / "benchmarks" / f"{key}.json").exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(count()))
    return json.loads(path.read_text())


@cache
def tool() -> str:
    return f"Yosys {yosys_version()[0]}"


def yardstick(design: Design) -> dict:
    def count() -> dict:
        command = [sys.executable, os.environ["COUNT_LUTS"], "--top", design.top, *design.files]
        with design.laid_out() as folder:
            return json.loads(subprocess.check_output(command, cwd=folder))

    return remembered(design, "yardstick", count)


def family_luts(design: Design, family: str) -> dict:
    def count() -> dict:
        parts = map_design(design, FAMILIES[family], "")[1].counts().values()
        luts, wires, carry = (
            sum(part[key] for part in parts) for key in ("luts", "route_through", "carry")
        )
        # Yosys compares with SB_CARRY alone, and each of those fills a logic cell as a LUT does.
        cells = max(luts, carry) if family == "ice40" else luts
        return {"luts": cells, "lut_cells": cells - wires}

    return remembered(design, family, count)


def rival_of(name: str, model: Model) -> tuple[str, Design]:
    if name == "dwn-b":
        return "dwn2rtl", dwn2rtl(corpus() / "models" / DWN_B, "dwn_core", "--input-bits", "1")
    if name == "dwn-a":
        return "dwn2rtl", dwn2rtl(corpus() / "models" / DWN_A, "dwn_top")
    if name.startswith("popcount"):
        return "plain", plain_popcount(model.encoder.input_bits)
    return "plain", verilog(plain_verilog(model))


def headline_row(name: str, model: Model) -> list:
    rival, design = rival_of(name, model)
    theirs = yardstick(design)["lut_cells"]
    xilinx, generic = (yardstick(compiled(model, target)) for target in ("xilinx", "generic"))
    ours = [f"{count['luts']:,} ({count['luts'] / theirs:.2f})" for count in (xilinx, generic)]
    return [name, f"{theirs:,} ({rival})", ours[0], xilinx["dual_output"], ours[1]]


def family_row(name: str, model: Model) -> list:
    row, plain = [name], verilog(plain_verilog(model))
    for target in TARGETS:
        family = target if target in FAMILIES else "xilinx"
        ours = family_luts(compiled(model, target), family)["luts"]
        row.append(f"{ours:,} / {family_luts(plain, family)['lut_cells']:,}")
    return row


def rows(models: dict, row: Callable[[str, Model], list], only: str) -> Iterator[list]:
    for name, make in models.items():
        if not only or name in only.split(","):
            yield (cells := row(name, make()))
            print(*cells, sep=" | ", file=sys.stderr, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", default=["headline", "families", "epfl"])
    parser.add_argument("--only", default="", help="the names of some models, with commas")
    arguments = parser.parse_args()
    print(tool())
    if "headline" in arguments.parts:
        header = ["Design", "Rival", "`xilinx`", "of which dual", "`generic`"]
        print_table(header, rows(headline_models(), headline_row, arguments.only))
    for part, models in (("families", other_models), ("epfl", epfl_models)):
        if part in arguments.parts:
            print_table(["lut2hw / plain", *TARGETS], rows(models(), family_row, arguments.only))


if __name__ == "__main__":
    main()
